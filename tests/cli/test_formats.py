"""The files that version 1 of each format wrote, in tests/formats/1, are still read whole.

They are never rewritten. The engine's bits may change, so what is read is held against what h5py
finds in the same file, or against closed forms.
"""

import csv
import io
import json
import shutil
import struct
import unittest
from xml.etree import ElementTree

import h5py
import numpy as np
from support import ROOT, CommandTest

G = 9.81
STATE = {"position": "x y z", "velocity": "vx vy vz", "orientation": "qw qx qy qz",
         "angular_velocity": "wx wy wz"}


class Version1(CommandTest):
    def setUp(self):
        super().setUp()
        stored = ROOT / "tests/formats/1"
        for path in stored.rglob("*.*"):
            copy = self.folder / path.relative_to(stored)
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, copy)
        self.run_file, self.sweep_file = self.open("run.h5"), self.open("sweep.h5")

    def open(self, name):
        file = h5py.File(self.folder / name)
        self.addCleanup(file.close)
        return file

    def table(self, *words):
        return list(csv.DictReader(io.StringIO(self.call("export", *words, "-o", "-").stdout)))

    def chart(self, *words):
        if "without cairo" in self.call("plot", "run.h5", status=2).stderr:
            self.skipTest("needs cairo")
        return self.report("plot", *words, "-o", "chart.svg")

    def assert_holds_all_of(self, name, stored):
        copy = self.open(name)

        def compare(path, item):
            if isinstance(item, h5py.Dataset):
                np.testing.assert_equal(copy[path][()], item[()], path)
        stored.visititems(compare)

    def test_the_scene_meets_its_closed_forms_and_its_baseline(self):
        self.assertIn("5 expectations, baseline matches", self.call("test", "scene.yaml").stdout)

    def test_the_baseline_is_read_to_its_last_frame(self):
        path = self.folder / "baselines/scene.yaml.json"
        baseline = json.loads(path.read_text())
        baseline["frames"][-1]["bodies"]["ball"][0][1] += 0.5
        baseline["metrics"]["longest"] += 0.5
        path.write_text(json.dumps(baseline))
        failures = self.call("test", "scene.yaml", status=1).stdout
        for word in ["ball", "tick 120", "longest"]:
            self.assertIn(word, failures)

    def test_info_shows_what_the_run_holds(self):
        info, file = self.report("info", "run.h5"), self.run_file
        self.assertEqual((info["frames"], info["ticks"], info["stop_reason"], info["state_hash"]),
                         (16, 120, "end", f"{file['state_hash'][-1]:016x}"))
        self.assertEqual({entry["source"]: entry["work"] for entry in info["ledger"]},
                         dict(zip(file["ledger/source"].asstr(), file["ledger/work"][-1])))
        self.assertEqual(info["findings"], json.loads(file["findings"][()]))
        self.assertEqual(info["expectations"], json.loads(file["expectations"][()]))
        np.testing.assert_allclose(info["metrics"]["height"], [5, 5 - G / 32, 5 - G / 8])

    def test_the_scene_inside_runs_with_no_other_file(self):
        for name in ["common.json", "posts.csv", "wedge.obj"]:
            (self.folder / name).unlink()
        for name in ["run.h5", "sweep.h5"]:
            scene = self.call("info", name, "--scene").stdout
            report = self.report("run", "-", "-o", "/dev/null", input=scene)
            self.assertEqual([entry["passed"] for entry in report["expectations"]], [True] * 5)

    def test_the_csv_has_each_stored_number(self):
        rows, file = self.table("run.h5"), self.run_file
        for place, body in enumerate(file["bodies/name"].asstr()):
            for quantity, columns in STATE.items():
                np.testing.assert_equal(
                    [[float(row[key]) for key in columns.split()] for row in rows
                     if row["body"] == body], file["bodies"][quantity][:, place])

    def test_expressions_see_every_kind_of_thing(self):
        t = self.run_file["time"][:]
        wanted = {"ball.position.y": 5 - G * t**2 / 2, "sheet[4].position.y": 6 - G * t**2 / 2,
                  "plumb.distance": 3, "gate.count": abs(3 * t - 0.5) < 0.2 + 1e-9,
                  "impulse(events).z": 50 * (t > 0.25), "contacts.count": 4}
        rows = self.table("run.h5", *(f"--value={value}" for value in wanted))
        for value, numbers in wanted.items():
            np.testing.assert_allclose([float(row[value]) for row in rows], 1.0 * numbers,
                                       atol=1e-6, err_msg=value)

    def test_each_other_format_is_exported(self):
        for name, stored in [("run", self.run_file), ("sweep", self.sweep_file)]:
            self.call("export", f"{name}.h5", "-o", f"new-{name}.h5")
            self.assert_holds_all_of(f"new-{name}.h5", stored)
        self.call("export", "run.h5", "-o", "run.pvd")
        self.assertEqual([float(grid.get("timestep")) for grid in
                          ElementTree.parse(self.folder / "run.pvd").iter("DataSet")],
                         list(self.run_file["time"]))
        self.call("export", "run.h5", "-o", "run.glb")
        glb = (self.folder / "run.glb").read_bytes()
        nodes = json.loads(glb[20:20 + struct.unpack_from("<I", glb, 12)[0]])["nodes"]
        self.assertLessEqual({"ball", "crate", "post_2", "wedge", "sheet"},
                             {node.get("name") for node in nodes})

    def test_plot_draws_the_run_and_the_sweep(self):
        for words, ends in [("run.h5 --value ball.position.y", [5 - G / 8, 5]),
                            ("sweep.h5 --x speed --value reach", [0.5, 1.5])]:
            series = self.chart(*words.split())["panels"][0]["series"][0]
            np.testing.assert_allclose([series["min"], series["max"]], ends)
        self.assertGreater(len(self.chart("run.h5")["panels"]), 3)
        self.assertEqual(self.chart("run.h5", "--frame", "end")["time"], 0.5)

    def test_no_solver_error_is_made_up_for_a_run_that_recorded_none(self):
        self.assertNotIn("solver", self.report("info", "run.h5"))
        self.call("run", "scene.yaml", "-o", "new.h5")
        self.assertNotIn("Solver error", [p["title"] for p in self.chart("run.h5")["panels"]])
        both = {panel["title"]: panel for panel in self.chart("run.h5", "new.h5")["panels"]}
        self.assertEqual(len(both["Sub-steps"]["series"]), 1)

    def test_diff_holds_it_against_a_new_run(self):
        self.call("run", "scene.yaml", "-o", "same.h5")
        same = self.report("diff", "run.h5", "same.h5", "--tolerance", 0.01)
        self.assertEqual((same["frames"], same["bodies"]), (16, 18))
        self.call("run", "scene.yaml", "--set", "speed=4", "-o", "fast.h5")
        fast = self.report("diff", "run.h5", "fast.h5", "--tolerance", 0.01, status=1)
        self.assertEqual((fast["first"]["tick"], fast["first"]["body"]), (0, "ball"))

    def test_audit_finds_gravity_as_declared(self):
        gains = self.report("audit", "scene.yaml", "run.h5")["gains"]
        self.assertAlmostEqual(next(gain["gain"] for gain in gains if gain["body"] == "ball"), 1)

    def test_a_run_goes_on_from_its_last_frame(self):
        report = self.report("run", "scene.yaml", "--set", "initial_state=run.h5", "--set",
                             "expect=[]", "--duration", 0.25, "-o", "/dev/null")
        self.assertAlmostEqual(report["metrics"]["reach"], 3 * 0.75)
        np.testing.assert_allclose(report["metrics"]["height"],
                                   5 - G * np.array([0.5, 0.75]) ** 2 / 2, atol=1e-6)

    def test_the_sweep_is_read_whole(self):
        info = self.report("info", "sweep.h5")
        self.assertEqual((info["runs"], info["failed"], info["parameters"]),
                         (6, 0, ["speed", "world.integrator"]))
        rows = self.table("sweep.h5")
        self.assertEqual([(row["speed"], row["world.integrator"], row["status"]) for row in rows],
                         [(speed, method, "0") for speed in "123" for method in ["verlet", "rk4"]])
        for row in rows:
            self.assertAlmostEqual(float(row["reach"]), float(row["speed"]) / 2)
            self.assertAlmostEqual(float(row["height.2"]), 5 - G / 8)

    def test_the_shards_merge_into_the_sweep(self):
        self.call("merge", "shard-1.h5", "shard-0.h5", "-o", "new-sweep.h5")
        self.assert_holds_all_of("new-sweep.h5", self.sweep_file)


if __name__ == "__main__":
    unittest.main()
