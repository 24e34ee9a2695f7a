"""Torn springs in result files, expressions, queries, exports and pictures."""

import math
import re
import signal
import struct
import subprocess
import time
import unittest

import h5py
import numpy as np
import xarray
from numpy.testing import assert_allclose, assert_array_equal

from support import PROGRAM, CommandTest
from test_export import Glb, read_grid
from test_resume import contents, sealed

# The weight falls as (m g / k) (1 - cos w t), with w = 10/s. So the cord is stretched by 0.1 m,
# and holds 0.5 J, at pi / 20 s. The weight then moves at 1 m/s.
DT, TEAR_TIME = 0.001, math.pi / 20
CORD = """\
world: {dt: 0.001, ticks: 300, gravity: [0, -10, 0]}
soft_bodies:
  - {name: idle, mesh: {type: rope, from: [5, 0, 0], to: [5, -1, 0], segments: 1}, pin: [0]}
  - {name: cord, masses: [1, 1], stiffness: 100, break_strain: 0.1, pin: [0], particle_radius: 0.02,
     mesh: {type: explicit, particles: [[0, 0, 0], [0, -1, 0]], springs: [[0, 1]]}}
"""

SHEET = """\
world: {dt: 0.005, ticks: 120, gravity: [0, -10, 0]}
output: {every: 10}
soft_bodies:
  - {name: sheet, mesh: {type: cloth, size: [1, 1], resolution: [5, 5]}, mass: 2.5, stiffness: 100,
     break_strain: 0.3, pin: [0, 4]}
"""

# Only the sides that the tip hangs by can tear.
TRIANGLE = """\
world: {dimensions: 2, dt: 0.002, ticks: 200, gravity: [0, -10]}
soft_bodies:
  - {name: bag, masses: [1, 1, 1], stiffness: 100, break_strain: 0.05, pin: [0, 1],
     particle_radius: 0.05,
     mesh: {type: explicit, particles: [[1, 0], [-1, 0], [0, -1]], outline: [0, 1, 2],
            springs: [[0, 1], [1, 2], [2, 0]]}}
"""


class Tears(CommandTest):
    def run_scene(self, scene, *words, **options):
        self.write("torn.yaml", scene)
        report = self.report("run", "torn.yaml", *words, **options)
        self.data = contents(self.folder / "torn.h5")
        return report

    def values(self, expression):
        lines = self.call("export", "torn.h5", "--value", expression, "-o", "-").stdout.split()
        return np.array([float(line.split(",")[1]) for line in lines[1:]])

    def interrupt(self, words, checkpoint):
        with subprocess.Popen([PROGRAM, *words], cwd=self.folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not checkpoint.exists():
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
        return process.returncode

    def is_torn(self):
        """By frame."""
        torn = self.data["tick"] >= self.data["tears/tick"][0]
        self.assertTrue(torn[-1] and not torn[1])
        return torn

    def triangles_left(self, frame):
        torn = self.data["tears/spring"][self.data["tears/tick"] <= self.data["tick"][frame]]
        springs = [set(ends) for ends in self.data["soft/sheet/springs"][torn]]
        return np.array([not any(ends <= set(corners) for ends in springs)
                         for corners in self.data["soft/sheet/triangles"]])

    def test_a_tear_is_recorded_between_frames_and_for_a_body_that_is_not(self):
        report = self.run_scene(CORD + "output: {every: 0, bodies: [idle], precision: single}")
        with xarray.open_dataset(self.folder / "torn.h5", group="tears") as tears:
            self.assertEqual((tears.body.item(), tears.spring.item()), ("cord", 0))
            when, energy, tick = tears.time.item(), tears.energy.item(), tears.tick.item()
        assert_allclose(when, TEAR_TIME, atol=DT)
        assert_allclose(energy, 0.5, atol=100 * 0.1 * DT)
        self.assertTrue((tick - 1) * DT - 1e-12 <= when <= tick * DT + 1e-12)
        self.assertEqual([list(self.data["events/" + key]) for key in ["tick", "kind", "a"]],
                         [[tick], [b"tear"], [b"cord"]])
        for summary in report, self.report("info", "torn.h5"):
            self.assertEqual(summary["tears"], {"count": 1, "energy": energy, "first_time": when})
        self.assertIn("1 spring from t = 0.15", self.call("info", "torn.h5").stdout)

    def test_only_a_scene_that_can_tear_has_the_table(self):
        self.assertEqual(self.run_scene(CORD, "--ticks", 50)["tears"], {"count": 0, "energy": 0})
        self.assertEqual(len(self.data["tears/time"]), 0)
        self.assertNotIn("tears", self.run_scene(CORD.replace("break_strain: 0.1, ", "")))
        self.assertNotIn("tears/time", self.data)

    def test_torn_counts_each_body_s_own_springs(self):
        report = self.run_scene(
            CORD + "metrics: {when: {value: t, when: cord.torn > 0}, other: idle.torn}\n"
            "events: [{when: cord.torn > 0, disable: idle}]\n"
            "expect: [{value: cord.torn, equals: 1, within: 0.5}]")
        assert_allclose(report["metrics"]["when"], TEAR_TIME, atol=2 * DT)
        self.assertEqual(report["metrics"]["other"], 0)
        self.assertEqual(list(self.data["events/kind"]), [b"tear", b"disable"])
        assert_array_equal(self.values("cord.torn"), self.is_torn())
        bodies = self.report("info", "torn.h5")["soft_bodies"]
        self.assertEqual({body["name"]: body["torn"] for body in bodies}, {"cord": 1, "idle": 0})

    def test_a_run_that_diverges_keeps_the_tears_before_that(self):
        report = self.run_scene(
            CORD + "forces: [{type: custom, targets: ['cord[1]'], force: [0*sqrt(0.2 - t), 0, 0]}]",
            status=1)
        self.assertEqual(report["stop_reason"], "diverged")
        assert_allclose(self.data["tears/time"], [TEAR_TIME], atol=DT)

    def test_rays_and_sensors_find_only_the_particles_of_a_torn_segment(self):
        self.run_scene(
            CORD + "rays: [{name: across, origin: [-1, -0.5, 0], direction: [1, 0, 0], length: 2},"
            " {name: up, origin: [0, -9, 0], direction: [0, 1, 0], length: 20}]\n"
            "sensors: [{name: middle, position: [0, -0.5, 0], shape: {type: sphere, radius: 0.1}},"
            " {name: low, position: [0, -2.2, 0], shape: {type: sphere, radius: 1}}]")
        torn = self.is_torn()
        assert_allclose(self.data["rays/across/distance"], np.where(torn, 2, 0.98))
        assert_allclose(self.data["rays/up/distance"],
                        8.98 + self.data["soft/cord/position"][:, 1, 1])
        assert_array_equal(self.data["sensors/middle/count"], ~torn)
        assert_array_equal(self.data["sensors/low/count"][[0, -1]], [0, 1])

    def test_a_body_that_has_burst_encloses_nothing(self):
        self.run_scene(
            TRIANGLE + "forces: [{name: lift, type: buoyancy, level: 9, density: 0.01}]\n"
            "sensors: [{name: core, position: [0, -0.4], shape: {type: circle, radius: 0.1}}]\n"
            "rays: [{name: out, origin: [0, -0.4], direction: [0, 1], length: 2}]")
        torn = self.is_torn()
        area = np.where(torn, 0, -self.data["soft/bag/position"][:, 2, 1])
        assert_allclose(self.data["soft/bag/volume"], area)
        assert_allclose(self.values("bag.volume"), area)
        assert_array_equal(self.data["sensors/core/count"], ~torn)
        assert_allclose(self.data["rays/out/distance"], np.where(torn, 0.35, 2))
        lift = np.diff(self.values("impulse(lift).y"))[-1] / 0.002
        assert_allclose(lift, 3 * 0.01 * 10 * math.pi * 0.05**2)
        self.call("export", "torn.h5", "-o", "torn.pvd")
        grids = sorted((self.folder / "torn.frames").iterdir())
        self.assertEqual([list(read_grid(grids[i])["types"]).count(7) for i in (0, -1)], [1, 0])

    def test_exports_lose_each_triangle_when_its_side_tears(self):
        self.run_scene(SHEET)
        triangles = self.data["soft/sheet/triangles"]
        self.assertTrue(0 < self.triangles_left(-1).sum() < len(triangles))
        self.call("export", "torn.h5", "-o", "torn.pvd")
        self.call("export", "torn.h5", "-o", "torn.glb")
        glb = Glb(self.folder / "torn.glb")
        attributes, indices = glb.primitive("sheet")
        joints = np.array(glb.json["skins"][0]["joints"])[attributes["JOINTS_0"][:, 0]]
        tracks = [glb.track(node, "translation") for node in joints]
        for frame, path in enumerate(sorted((self.folder / "torn.frames").iterdir())):
            left, grid = self.triangles_left(frame), read_grid(path)
            cells = np.split(grid["connectivity"], grid["offsets"][:-1])
            assert_array_equal([cell for cell in cells if len(cell) == 3], triangles[left])
            self.assertEqual(set(grid["connectivity"]), set(range(25)))
            corners = np.array([track[1][frame] if track else glb.json["nodes"][node]["translation"]
                                for node, track in zip(joints, tracks)])[indices]
            assert_allclose(corners[left], self.data["soft/sheet/position"][frame][triangles[left]],
                            atol=1e-6)
            assert_allclose(np.ptp(corners[~left], axis=1), 0, atol=1e-6)

    def test_a_picture_leaves_out_what_has_torn(self):
        """The springs are the one path of thin lines."""
        self.run_scene(TRIANGLE)
        drawn = []
        for when in 0, 0.4:
            self.call("plot", "torn.h5", "--frame", when, "-o", "torn.svg")
            paths = (self.folder / "torn.svg").read_text().split("<path")
            drawn += [path.count("M ") for path in paths if re.search(r"width\W+0\.5\b", path)][:1]
        self.assertEqual(drawn, [3, 1])

    def test_initial_state_does_not_heal_a_tear(self):
        self.write("next.yaml", CORD + "initial_state: torn.h5")
        self.run_scene(CORD, "--ticks", 50)
        self.call("check", "next.yaml")
        self.run_scene(CORD)
        self.assertIn('"cord" has torn', self.call("check", "next.yaml", status=2).stderr)
        self.write("next.yaml", CORD.replace("cord", "other") + "initial_state: torn.h5")
        self.call("check", "next.yaml")

    def test_a_row_that_names_no_spring_is_refused(self):
        self.run_scene(CORD)
        for spring in 1, -1:
            with h5py.File(self.folder / "torn.h5", "r+") as file:
                file["tears/spring"][0] = spring
            self.assertIn("/tears", self.call("export", "torn.h5", "-o", "-", status=2).stderr)

    def test_tears_outlast_an_interruption(self):
        self.run_scene(SHEET.replace("ticks: 120", "ticks: 3000"))
        checkpoint = self.folder / "cut.h5.checkpoint"
        words = ["run", "torn.yaml", "-o", "cut.h5", "--checkpoint-every", "200"]
        # A busy machine may let the run end before the signal is sent.
        statuses = (self.interrupt(words, checkpoint) for _ in range(10))
        self.assertEqual(next(filter(None, statuses)), 128 + signal.SIGINT)
        self.call("export", "cut.h5.part", "-o", "part.h5")
        part = contents(self.folder / "part.h5")
        early = self.data["tears/tick"] <= part["tick"][-1]
        assert_array_equal(part["tears/spring"], self.data["tears/spring"][early])

        whole = checkpoint.read_bytes()
        spring, when = int(self.data["tears/spring"][0]), self.data["tears/time"][0]
        ends = np.sort(self.data["soft/sheet/springs"][part["tears/spring"]]).tolist()
        keys = [struct.pack("=Q", a << 32 | b) for a, b in sorted(ends)]
        tear = struct.pack("=IId", 0, spring, when)
        for true, forged in [(tear, struct.pack("=IId", 1, spring, when)),
                             (tear, struct.pack("=IId", 0, 9999, when)),
                             (b"".join(keys), b"".join(reversed(keys)))]:
            self.assertIn(true, whole)
            checkpoint.write_bytes(sealed(whole[:-8].replace(true, forged)))
            self.assertIn("damaged", self.call(*words, "--resume", status=2).stderr)
        checkpoint.write_bytes(whole)
        self.call(*words, "--resume")
        np.testing.assert_equal(contents(self.folder / "cut.h5"), self.data)


if __name__ == "__main__":
    unittest.main()
