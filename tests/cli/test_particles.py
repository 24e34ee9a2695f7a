"""Particles that are disabled or pinned, from the scene's file to what is made of a run."""

import json
import unittest

import h5py
from support import ROOT, CommandTest

SQUARE = {
    "particles": [{"position": [0, 0], "enabled": False}, {"position": [1, 0]},
                  {"position": [1, 1]}, {"position": [0, 1]}],
    "polygon": [0, 1, 2, 3],
}

SCENE = """\
world: {dimensions: 2, gravity: [0, -10], dt: 0.01, duration: 0.4}
soft_bodies: [{name: s, pin: [1], mesh: {type: file, path: square.qmesh}}]
events:
  - {at: 0.1, unpin: "s[1]"}
  - {at: 0.2, pin: "s[2]"}
  - {at: 0.3, enable: "s[0]"}
metrics: {a: "s[0].position.y", b: "s[1].position.y", c: "s[2].position.y"}
"""


class Particles(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("square.qmesh", json.dumps({"meshes": [SQUARE]}))
        self.write("s.yaml", SCENE)

    def test_a_qmesh_particle_that_is_not_enabled_stays_where_it_is(self):
        report = self.report("run", ROOT / "tests/faults/disabled_particle.yaml", "-o", "/dev/null")
        self.assertEqual(report["metrics"]["y"], 0)

    def test_events_are_carried_out_and_recorded(self):
        metrics = self.report("run", "s.yaml", "-o", "s.h5")["metrics"]
        self.assertEqual([round(y, 9) for y in metrics.values()], [-0.05, -0.45, -1.2])
        with h5py.File(self.folder / "s.h5") as result:
            rows = [list(result["events"][name].asstr()) for name in ["kind", "a"]]
        self.assertEqual(rows, [["unpin", "pin", "enable"], ["s[1]", "s[2]", "s[0]"]])

    def test_an_export_keeps_a_body_until_the_whole_of_it_is_disabled(self):
        self.write("s.yaml", SCENE.replace('enable: "s[0]"', "disable: s"))
        self.call("run", "s.yaml", "-o", "s.h5")
        self.call("export", "s.h5", "-o", "s.pvd")
        frames = sorted((self.folder / "s.frames").iterdir())
        self.assertEqual([b'NumberOfPoints="0"' in frames[i].read_bytes() for i in [0, 30, 31]],
                         [False, False, True])

    def test_the_resolved_scene_runs_the_same(self):
        resolved = self.call("check", "--resolved", "s.yaml").stdout
        self.assertEqual(self.hash_of("-", input=resolved), self.hash_of("s.yaml"))


if __name__ == "__main__":
    unittest.main()
