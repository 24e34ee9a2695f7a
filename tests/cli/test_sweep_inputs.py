"""What a sweep's rows are labelled with is what ran: its keys, its values and its files."""

import unittest

import h5py
import numpy as np

from support import CommandTest

PAIR = """\
params: {m: 1, twice: 2*m, wind: [1, 2, 0], chance: "uniform(1, 2)", n: 2}
world: {ticks: 1, gravity: [0, 0, 0]}
bodies:
  - {name: b, mass: m, velocity: wind}
  - {mass: 1, position: [5, 0, 0], shape: {type: sphere, radius: 1}}
  - {name: "link_{i}", repeat: {i: n}, mass: 1, position: [i, 9, 0]}
forces: [{type: drag, targets: [b]}, {type: drag, targets: [body_1]}]
metrics: {mass: b.mass, other: body_1.mass, first: link_0.mass, last: link_1.mass,
          drawn: chance, push: wind.x}
"""


class InputTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("pair.yaml", PAIR)

    def columns(self, *words, **options):
        self.call("sweep", *words, "-o", "table.h5", **options)
        with h5py.File(self.folder / "table.h5") as file:
            return {name: (data.asstr() if data.dtype == object else data)[:].tolist()
                    for name, data in [*file["parameters"].items(), *file["metrics"].items(),
                                       ("status", file["status"])]}

    def refusal(self, *words):
        return self.call("sweep", *words, status=2).stderr


class Keys(InputTest):
    def test_one_key_is_not_varied_under_two_names(self):
        for first, second in [
                ("bodies.0.mass=1,2", "bodies.b.mass=3,4"), ("m=1,2", "params.m=3,4"),
                ("wind.x=1,2", "params.wind.0=3,4"), ("bodies.0.mass=1", "bodies.b.density=3"),
                ("wind=[1,0,0],[2,0,0]", "wind.y=3,4"), ("bodies.1.position.z=1", "bodies=[]"),
                ("bodies.1.shape={type: sphere, radius: 2},{type: box}", "bodies.1.shape.radius=1"),
                ("forces.drag.linear=1,2", "forces.1.linear=3,4")]:
            for pair in (first, second), (second, first):
                with self.subTest(pair):
                    self.assertIn("varied twice",
                                  self.refusal("pair.yaml", *(f"--vary={key}" for key in pair)))

    def test_a_key_that_an_override_hides_is_refused(self):
        self.write("fixed.yaml", PAIR + "overrides: {bodies.b.mass: 7}")
        for words in ["fixed.yaml --vary bodies.b.mass=1,2",
                      "pair.yaml --vary bodies.1.mass=-1,2 --vary bodies.body_1.mass=3,4",
                      "pair.yaml --vary bodies.1.mass=1,2 --set bodies.body_1.mass=3",
                      "pair.yaml --vary bodies.1.position=[5,0,0] "
                      "--vary bodies.body_1.position.z=1",
                      "pair.yaml --vary bodies.link_1.position.x=1 "
                      "--vary bodies.link_1.position.0=2"]:
            with self.subTest(words):
                self.assertIn("would not use", self.refusal(*words.split()))

    def test_a_set_is_not_undone_under_another_name(self):
        for varied, fixed in [("bodies.0.mass=1,2", "bodies.b.mass=3"), ("wind.0=1", "wind.x=3"),
                              ("bodies.b={name: b, mass: 1},{name: b}", "bodies.0.mass=3")]:
            self.assertIn("both set and varied",
                          self.refusal("pair.yaml", "--vary", varied, "--set", fixed))

    def test_the_command_line_replaces_the_blocks_key_under_any_name(self):
        self.write("block.yaml", PAIR + "sweep: {vary: {bodies.b.mass: [1, 2], wind.x: [1]}}")
        table = self.columns("block.yaml", "--vary", "bodies.0.mass=3,4,5")
        self.assertEqual((table["bodies.0.mass"], table["mass"]), ([3, 4, 5], [3, 4, 5]))
        self.assertNotIn("bodies.b.mass", table)
        self.assertEqual(self.columns("block.yaml", "--set", "bodies.0.mass=6")["mass"], [6])

    def test_keys_that_all_take_effect_may_overlap(self):
        table = self.columns("pair.yaml", "--vary", "bodies.2.mass=2,3", "--vary",
                             "bodies.link_1.mass=4", "--set", "wind=[0,0,0]", "--vary", "wind.x=7")
        self.assertEqual((table["first"], table["last"], table["push"]), ([2, 3], [4, 4], [7, 7]))
        table = self.columns("pair.yaml", "--set", "bodies.1.density=1", "--vary",
                             "bodies.1.shape={type: sphere},{type: cylinder, height: 1}",
                             "--vary", "bodies.1.shape.radius=2")
        np.testing.assert_allclose(table["other"], [32 * np.pi / 3, 4 * np.pi])


class Values(InputTest):
    def test_values_follow_the_params_that_are_varied(self):
        for values, wanted in [("m*2,m*3", [2, 20, 3, 30]), ("twice+1,5", [3, 21, 5, 5]),
                               ("m:3*m:3", [1, 10, 2, 20, 3, 30])]:
            table = self.columns("pair.yaml", "--vary=m=1,10", f"--vary=bodies.1.mass={values}")
            self.assertEqual((table["bodies.1.mass"], table["other"]), (wanted, wanted))

    def test_a_chain_is_followed_whatever_the_order_of_its_keys(self):
        table = self.columns("pair.yaml", "--vary", "bodies.1.mass=m+1", "--vary", "m=wind.x*m*2",
                             "--vary", "wind.x=wind.x*3,wind.x*5", "--vary", "wind.y=wind.y*2")
        self.assertEqual((table["mass"], table["other"], table["wind.y"]),
                         ([6, 10], [7, 11], [4, 4]))

    def test_draws_follow_them_too(self):
        table = self.columns("pair.yaml", "--set", "sweep.samples=20", "--vary", "m=1,10", "--vary",
                             "bodies.1.mass={uniform: [m, 2*m]}")
        self.assertEqual(table["other"], table["bodies.1.mass"])
        np.testing.assert_allclose(np.divide(table["other"], table["m"]), 1.5, atol=0.5)
        table = self.columns("pair.yaml", "--vary", "world.seed=1,2", "--vary", "m=2*chance")
        np.testing.assert_array_equal(table["mass"], np.multiply(table["drawn"], 2))

    def test_a_value_that_cannot_be_worked_out_fails_its_own_run(self):
        table = self.columns("pair.yaml", "--vary", "wind.x=0,4", "--vary", "m=1/wind.x", status=1)
        np.testing.assert_array_equal([table["m"], table["status"]], [[np.nan, 0.25], [2, 0]])

    def test_a_circle_and_a_varied_count_are_refused(self):
        self.assertIn("depend on each other",
                      self.refusal("pair.yaml", "--vary", "m=n*2", "--vary", "n=twice+1"))
        self.assertIn("a count cannot depend",
                      self.refusal("pair.yaml", "--vary", "m=1:2:n", "--vary", "n=2,3"))


if __name__ == "__main__":
    unittest.main()
