"""What a result holds of sensors and rays."""

import unittest

import h5py
import numpy as np
from support import CommandTest

SCENE = """\
world: {gravity: [0, 0, 0], dt: 1, ticks: 3}
bodies:
  - {name: shot, shape: {type: sphere, radius: 0.25}, velocity: [2, 0, 0]}
  - {name: wall, shape: {type: plane, normal: [-1, 0, 0], offset: -9}}
sensors:
  - {name: far, shape: {type: box, size: [2, 1, 1]}, position: [2.6, 0, 0]}
  - {name: near, shape: {type: box, size: [0.1, 1, 1]}, position: [0.7, 0, 0]}
rays:
  - {name: beam, origin: [-1, 0, 0], direction: [1, 0, 0], all_hits: true}
  - {name: sky, origin: [0, 1, 0], direction: [0, 1, 0], length: 4}
"""


class Senses(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("range.yaml", SCENE)

    def result(self, *words):
        self.call("run", "range.yaml", *words)
        return h5py.File(self.folder / "range.h5")

    def test_crossings_are_rows_in_their_order_whatever_frames_are_kept(self):
        with self.result("--every=3") as file:
            rows = zip(file["events/tick"], *(file["events"][key].asstr()[:]
                                              for key in ("kind", "a", "b")))
            self.assertEqual(list(rows), [(1, "enter", "near", "shot"), (1, "exit", "near", "shot"),
                                          (1, "enter", "far", "shot"), (2, "exit", "far", "shot")])

    def test_series_and_hits(self):
        with self.result() as file:
            self.assertEqual(list(file["sensors/far/count"]), [0, 1, 0, 0])
            self.assertEqual(list(file["rays/beam/distance"]), [0.75, 2.75, 4.75, 6.75])
            self.assertEqual(list(file["rays/beam/body"].asstr()), ["shot"] * 4)
            np.testing.assert_equal(file["rays/beam/normal"][2], [-1, 0, 0])
            self.assertEqual(file["rays/sky/body"].asstr()[0], "")
            np.testing.assert_equal(file["rays/sky/point"][0], [0, 5, 0])
            self.assertEqual(list(file["hits/body"].asstr()), ["shot", "wall"] * 4)
            self.assertEqual(list(file["hits/distance"][2:4]), [2.75, 10])
            self.assertIn("near", file["ledger/source"].asstr()[:])

    def test_set_reaches_them_and_info_shows_them(self):
        self.result("--set=sensors.far.position.x=6", "--set=rays.sky.length=7").close()
        report = self.report("info", "range.h5")
        self.assertIn({"name": "far", "count": 1}, report["sensors"])
        self.assertIn({"name": "sky", "distance": 7}, report["rays"])


if __name__ == "__main__":
    unittest.main()
