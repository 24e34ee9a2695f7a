"""Soft bodies in result files, and in the commands that read those."""

import unittest

import h5py
import numpy
import xarray
from support import ROOT, CommandTest

SCENE = """\
params: {v: 1}
world: {dt: 0.01, duration: 0.1, gravity: [0, -10, 0]}
soft_bodies:
  - {name: a/b, mass: 3, particle_radius: 0.02, velocity: [v, 0, 0],
     mesh: {type: cloth, size: [1, 1], resolution: [3, 2]}}
  - {name: box, mass: 8, position: [5, 0, 0],
     mesh: {type: lattice, size: [1, 2, 3], resolution: [2, 2, 2]}}
"""
BALLS = """\
bodies:
  - {name: far, mass: 1, shape: {type: sphere, radius: 0.1}, position: [-9, 0, 0]}
  - {name: near, mass: 1, shape: {type: sphere, radius: 0.1}, position: [0, 0.13, 0]}
"""


class SoftResults(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("soft.yaml", SCENE)
        self.call("run", "soft.yaml", "-o", "soft.h5")

    def test_layout(self):
        with h5py.File(self.folder / "soft.h5") as file:
            self.assertEqual(file["bodies/position"].shape, (11, 0, 3))
            cloth = file["soft/a%2Fb"]
            self.assertEqual(cloth["name"].asstr()[()], "a/b")
            numpy.testing.assert_allclose(cloth["mass"], [0.5] * 6)
            numpy.testing.assert_allclose(cloth["radius"], [0.02] * 6)
            self.assertEqual(cloth["springs"].shape, (11, 2))
            self.assertEqual(cloth["triangles"].shape, (4, 3))
            numpy.testing.assert_allclose(file["soft/box/volume"], 6)
        with xarray.open_dataset(self.folder / "soft.h5", group="soft/box") as box:
            self.assertAlmostEqual(float(box.velocity.sel(time=0.1, particle=3, xyz="y")), -1)
            self.assertEqual(box.position.units, "m")

    def test_outline(self):
        self.write("flat.yaml", "world: {dimensions: 2, duration: 0}\nsoft_bodies: [{name: s, "
                   "mass: 1, mesh: {type: explicit, outline: [0, 1, 2, 3], "
                   "particles: [[1, 0], [0, -1], [-1, 0], [0, 1]]}}]")
        self.call("run", "flat.yaml", "-o", "flat.h5")
        with h5py.File(self.folder / "flat.h5") as file:
            x, y, _ = file["soft/s/position"][0][file["soft/s/outline"][:]].T
            self.assertAlmostEqual((x @ numpy.roll(y, -1) - y @ numpy.roll(x, -1)) / 2, 2)

    def test_the_edges_of_an_outline_with_a_hole_enclose_its_area(self):
        self.call("run", ROOT / "tests/faults/holed.yaml", "-o", "holed.h5")
        with h5py.File(self.folder / "holed.h5") as file:
            (body,) = file["soft"].values()
            start, end = (body["position"][0][body[key][:]] for key in ["outline", "outline_next"])
            self.assertAlmostEqual(numpy.cross(start, end)[:, 2].sum() / 2, 12)

    def test_output_keys(self):
        self.write("some.yaml", SCENE + BALLS + "output: {bodies: [box, far], precision: single, "
                   "record: [contact_force, contacts]}")
        self.call("run", "some.yaml", "-o", "some.h5")
        with h5py.File(self.folder / "some.h5") as file:
            self.assertEqual(list(file["soft"]), ["box"])
            self.assertEqual(list(file["bodies/name"].asstr()), ["far"])
            self.assertEqual(file["soft/box/position"].dtype, numpy.float32)
            self.assertEqual(file["contacts/body"].asstr()[2], "a/b[0]")

    def test_info_and_check(self):
        box = self.report("info", "soft.h5")["soft_bodies"][1]
        self.assertEqual((box["name"], box["particles"], box["mass"]), ("box", 8, 8))
        self.assertAlmostEqual(box["position"][0], 5)
        self.assertIn("Soft bodies", self.call("info", "soft.h5").stdout)
        check = self.report("check", "soft.yaml")
        self.assertEqual((check["bodies"], check["soft_bodies"], check["particles"]), (0, 2, 14))
        size = (self.folder / "soft.h5").stat().st_size
        self.assertLess(abs(numpy.log2(check["estimated_bytes"] / size)), 1)

    def test_initial_state(self):
        self.write("next.yaml", SCENE + "initial_state: soft.h5")
        self.call("run", "next.yaml", "-o", "next.h5")
        with h5py.File(self.folder / "soft.h5") as a, h5py.File(self.folder / "next.h5") as b:
            for path in "soft/box/position", "soft/a%2Fb/velocity":
                numpy.testing.assert_array_equal(a[path][-1], b[path][0])
        self.write("next.yaml", SCENE.replace("[3, 2]", "[3, 3]") + "initial_state: soft.h5")
        self.assertIn("has 6 particles", self.call("check", "next.yaml", status=2).stderr)

    def test_diff_and_baseline(self):
        self.call("diff", "soft.h5", "soft.h5")
        self.call("test", "soft.yaml", "--update")
        self.call("test", "soft.yaml")
        self.write("soft.yaml", SCENE.replace("v: 1", "v: 2"))
        self.assertIn("a/b[0]", self.call("test", "soft.yaml", status=1).stdout)
        self.call("run", "soft.yaml", "-o", "other.h5")
        self.assertIn("a/b[0]", self.call("diff", "soft.h5", "other.h5", status=1).stdout)

    def test_audit_leaves_out_what_a_soft_body_may_touch(self):
        self.write("both.yaml", SCENE + BALLS)
        self.call("run", "both.yaml", "-o", "both.h5")
        report = self.report("audit", "both.yaml", "both.h5", status=1)
        self.assertEqual([f["bodies"] for f in report["findings"] if "is left out" in f["message"]],
                         [["a/b"], ["box"]])
        self.assertEqual([(f["code"], f["bodies"]) for f in report["findings"]
                          if f["severity"] != "note"], [("nothing-audited", ["near"])])
        self.assertEqual((report["samples"], report["samples_used"]), (36, 9))
        self.assertIn({"source": "gravity", "body": "near", "reason": "a soft body may touch it"},
                      report["undecided"])
        self.assertNotIn("box[0]", str(report))


if __name__ == "__main__":
    unittest.main()
