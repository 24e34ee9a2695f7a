"""A sweep's spread, its Sobol indices, and designs from a table."""

import math
import shutil
import unittest

import h5py
import numpy as np

from support import CommandTest

BODY = "world: {ticks: 1}\nbodies: [{name: ball, mass: 1}]\n"
ISHIGAMI = BODY + """\
params: {a: 0, b: 0, c: 0}
metrics: {f: sin(a) + 7*sin(b)^2 + 0.1*c^4*sin(a)}
sweep:
  vary: {a: {uniform: [-pi, pi]}, b: {uniform: [-pi, pi]}, c: {uniform: [-pi, pi]}}
  method: saltelli
  samples: 1024
"""
THROW = """\
params: {m: 1, v: 0}
world: {ticks: 2, dt: 0.5}
bodies: [{name: ball, mass: m, velocity: [v, 0, 0]}]
metrics: {p: ball.mass*ball.velocity.x}
sweep: {table: runs.csv}
"""


class SweepTest(CommandTest):
    def sweep(self, scene, *words, **options):
        self.write("s.yaml", scene)
        return self.report("sweep", "s.yaml", "-o", "s.h5", *words, **options)

    def column(self, path):
        with h5py.File(self.folder / "s.h5") as table:
            return table[path][:]

    def assert_indices(self, found, expected, within):
        self.assertEqual(set(found), set(expected))
        for key, pair in expected.items():
            for kind, value in zip(("first", "total"), pair):
                self.assertAlmostEqual(found[key][kind], value, delta=within, msg=(key, kind))
                low, high = found[key][kind + "_interval"]
                self.assertTrue(low <= value <= high, (key, kind, low, high))


class Spread(SweepTest):
    def test_the_spread_is_numpys_with_failed_runs_ties_and_any_scale(self):
        summary = self.sweep("""\
params: {m: 1}
world: {ticks: 1}
bodies: [{name: ball, mass: m}]
metrics: {plain: m - 1, ties: floor(m), far: 1e9 + m, huge: 1e307*m, same: 0.1}
sweep: {vary: {m: {normal: [1, 1]}}, samples: 3000}
""", status=1)
        self.assertEqual(summary["metrics"], self.report("info", "s.h5")["metrics"])
        for name, unit in ("plain", 1), ("ties", 1), ("far", 1), ("huge", 2.0**1000):
            values, found = self.column("metrics/" + name) / unit, summary["metrics"][name]
            self.assertEqual(found["missing"], summary["invalid"])
            np.testing.assert_allclose(found["mean"] / unit, np.nanmean(values), 1e-12)
            np.testing.assert_allclose(found["sd"] / unit, np.nanstd(values, ddof=1), 1e-12)
            self.assertEqual(len(found["quantiles"]), 5)
            for share, value in found["quantiles"].items():
                np.testing.assert_allclose(value / unit, np.nanquantile(values, float(share)),
                                           1e-14)
        same = summary["metrics"]["same"]
        self.assertEqual((same["mean"], same["sd"], same["quantiles"]["0.5"]), (0.1, 0, 0.1))

    def test_one_value_has_no_deviation(self):
        found = self.sweep(BODY + "metrics: {m: ball.mass}", "--vary", "bodies.ball.mass=-1,3",
                           status=1)["metrics"]["m"]
        self.assertEqual((found["sd"], found["quantiles"]["0.95"]), (None, 3))


class Sensitivity(SweepTest):
    def test_ishigamis_function_has_its_closed_form(self):
        one, two, joint = (1 + 0.1 * math.pi**4 / 5)**2 / 2, 49 / 8, 0.08 * math.pi**8 / 225
        one, two, joint = np.array([one, two, joint]) / (one + two + joint)
        summary = self.sweep(ISHIGAMI)
        self.assertEqual(summary["runs"], 5 * 1024)
        self.assert_indices(summary["sensitivity"]["f"],
                            {"a": (one, one + joint), "b": (two, two), "c": (0, joint)}, 0.03)

    def test_each_distribution_gives_its_share_of_a_sum(self):
        summary = self.sweep(BODY + """\
params: {a: 0, b: 0, c: 0, d: 1, e: [0, 0, 0], n: 2}
metrics: {f: 1e9 + a + b + c + log(d) + e.y, same: 0.1, path: {value: a, every: 1}}
sweep:
  vary: {a: {normal: [5, 1]}, b: [-1, 1], c: {from: 0, to: 3, count: 4},
         d: {from: 1, to: exp(3), scale: log}, e: [[0, 0, 0], [0, 2, 0]],
         world.integrator: [verlet, rk4]}
  method: saltelli
  samples: 128
  replicates: n
""")
        shares = {"a": 0.2, "b": 0.2, "c": 0.25, "d": 0.15, "e": 0.2, "world.integrator": 0}
        self.assert_indices(summary["sensitivity"]["f"],
                            {key: (share, share) for key, share in shares.items()}, 0.05)
        self.assertEqual(list(summary["sensitivity"]), ["f", "same"])
        self.assertIsNone(summary["sensitivity"]["same"]["a"]["total"])
        self.assertIn("it does not vary", self.call("info", "s.h5").stdout)

    def test_a_sample_with_an_invalid_run_is_left_out_whole(self):
        summary = self.sweep(THROW.replace("{table: runs.csv}", """{method: saltelli, samples: 64,
  vary: {m: {uniform: [-0.1, 1]}, v: {uniform: [1, 2]}}}"""), status=1)
        points = self.column("metrics/p").reshape(64, 4)
        a, b, *mixed = points[np.isfinite(points).all(axis=1)].T
        self.assertEqual(summary["saltelli"]["samples_used"], {"p": len(a)})
        for key, values in zip("mv", mixed):
            found, d = summary["sensitivity"]["p"][key], values - a
            self.assertAlmostEqual(found["first"],
                                   np.mean((b - np.mean([a, b])) * d) / np.var([a, b]), 12)
            self.assertAlmostEqual(found["total"], np.mean(d * d) / 2 / np.var([a, b]), 12)

    def test_a_missed_expectation_counts_and_a_blow_up_does_not(self):
        scene = """\
params: {k: 1}
world: {ticks: 60, dt: 0.1, gravity: [0, 0, 0], integrator: rk4}
bodies: [{name: a, mass: 1, position: [1, 0, 0]}]
forces: [{type: custom, force: [-k*it.position.x, 0, 0]}]
metrics: {k: k}
expect: [{value: k, below: 1.5}]
sweep: {vary: {k: [1, 2]}, method: saltelli, samples: 16}
"""
        self.assertEqual(self.sweep(scene, status=1)["saltelli"]["samples_used"]["k"], 16)
        summary = self.sweep(scene, "--vary", "k=1,2,1.2,1e30", status=1)
        sound = (self.column("parameters/k").reshape(16, 3) < 3).all(axis=1)
        self.assertEqual(summary["saltelli"]["samples_used"]["k"], sound.sum())

    def test_shards_that_cut_samples_merge_to_the_same_summary(self):
        scene = ISHIGAMI.replace("1024", "16")
        whole = self.sweep(scene)
        for shard in range(3):
            part = self.report("sweep", "s.yaml", "--shard", f"{shard}/3", "-o", f"{shard}.h5")
            self.assertEqual(part["saltelli"]["samples_used"]["f"], (5, 4, 5)[shard])
        merged = self.report("merge", "2.h5", "0.h5", "1.h5", "-o", "all.h5")
        for summary in merged, self.report("info", "all.h5"):
            for member in "metrics", "sensitivity", "saltelli":
                self.assertEqual(summary[member], whole[member])

    def test_the_default_plot_is_of_the_indices(self):
        self.sweep(ISHIGAMI.replace("1024", "32"))
        if "without cairo" in self.call("plot", "s.h5", status=2).stderr:
            self.skipTest("built without cairo")
        self.assertIn("first order", str(self.report("plot", "s.h5", "-o", "a.svg")["legend"]))
        self.assertNotIn("first order", str(self.report("plot", "s.h5", "--x", "a", "-o", "b.svg")))


class Tables(SweepTest):
    def test_a_table_runs_row_by_row_however_it_was_saved(self):
        for text in ("m,v\n2,1.5\n3,-4\n", "\ufeffv;m\r\n1,5;2\r\n-4;3\r\n;\r\n",
                     ",m,v\n0,2,1.5\n1,3,-4\n", "# m v\n2.0e+00 1.5e+00\n3 -4\n",
                     "m (g),v\n2000,1.5\n3000,-4\n",
                     'bodies.0.mass,bodies.ball.velocity,world.integrator\n'
                     '2,"[1.5, 0, 0]",rk4\n3,"[-4, 0, 0]",verlet\n'):
            with self.subTest(text):
                self.write("runs.csv", text)
                self.sweep(THROW)
                self.assertEqual(list(self.column("metrics/p")), [3, -12])
        self.assertEqual(list(self.column("parameters/world.integrator")), [b"rk4", b"verlet"])

    def test_each_row_has_the_grid_of_the_other_keys(self):
        self.write("runs.csv", "m,v\n2,1\n3,1\n")
        self.sweep(THROW, "--vary", "v=1,10", "--set", "sweep.replicates=2")
        self.assertEqual(list(self.column("metrics/p")), [2, 2, 20, 20, 3, 3, 30, 30])

    def test_a_bad_table_is_refused_at_its_place(self):
        for text, place, cause in (("m,vv\n1,2\n", "1:3", '"vv" is no param'),
                                   ("m,bodies.ball.mas\n1,2\n", "1:3", '"mass"'),
                                   ("m,v\n1,2\n3,\n", "3:3", 'no value for "v"'),
                                   ('m,v\n1,"[2"\n', "2:3", "cannot read"),
                                   ("m,v\n1,(2.5)\n", "2:3", "negative number"),
                                   ("m,params.m\n1,2\n", "1:3", "varied twice"),
                                   ("m,v\n", "1:1", "at least one row")):
            self.write("runs.csv", text)
            self.write("s.yaml", THROW)
            message = self.call("sweep", "s.yaml", status=2).stderr
            self.assertIn("runs.csv:" + place, message)
            self.assertIn(cause, message)

    def test_the_table_is_stored_and_a_change_is_noticed(self):
        self.write("runs.csv", "m,v\n2,1\n3,5\n")
        whole = self.sweep(THROW)
        self.call("sweep", "s.yaml", "--shard", "0/2", "-o", "0.h5")
        shutil.copy(self.folder / "s.h5", self.folder / "t.h5.part")
        self.write("runs.csv", "m,v\n2,1\n3,6\n")
        self.call("sweep", "s.yaml", "--shard", "1/2", "-o", "1.h5")
        self.assertIn("different sweeps",
                      self.call("merge", "0.h5", "1.h5", "-o", "all.h5", status=2).stderr)
        self.call("sweep", "s.yaml", "-o", "t.h5", "--resume", status=2)
        (self.folder / "runs.csv").unlink()
        again = self.report("sweep", "-", "-o", "again.h5",
                            input=self.call("info", "s.h5", "--scene").stdout)
        self.assertEqual(again["metrics"], whole["metrics"])


class Series(SweepTest):
    def test_the_padding_of_crossings_is_not_missing_but_a_run_with_none_is(self):
        found = self.sweep("""\
params: {w: 1}
world: {dt: 0.01, duration: 1}
bodies: [{name: ball, mass: 1}]
metrics: {times: {value: t, each: sin(w*t) < 0}}
sweep: {vary: {w: [1, 4, 10]}}
""")["metrics"]["times"]
        self.assertEqual((found["measured"], found["missing"]), (3, 1))


if __name__ == "__main__":
    unittest.main()
