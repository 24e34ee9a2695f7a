"""What the adapters share reads a scene as ohaosim does, or refuses it.

A plain integrator stands in for the engine, so MuJoCo and PyBullet are not needed.
"""

import csv
import os
import subprocess
import sys
import unittest

from support import ROOT, CommandTest

ENGINE = """\
import sys
import adapter
from rigid import Motion, Pose, conjugate, cross, multiply, rotate, unit

class Euler:
    def __init__(self, scene):
        self.scene, self.state = scene, {i: scene.bodies[i].start for i in scene.moving}

    def motions(self):
        return self.state

    def step(self, tick, loads):
        dt = self.scene.dt
        for i, load in loads.total(tick, self.state).items():
            body, old = self.scene.bodies[i], self.state[i]
            turn = old.pose.orientation
            spin, torque = (rotate(conjugate(turn), v) for v in (old.spin, load[3:]))
            spin += dt * (torque - cross(spin, body.moments * spin)) / body.moments
            velocity = old.velocity + dt * (self.scene.gravity + load[:3] / body.mass)
            pose = Pose(old.pose.position + dt * velocity,
                        multiply(turn, unit([1, *(dt / 2 * spin)])))
            self.state[i] = Motion(pose, velocity, rotate(turn, spin))

sys.exit(adapter.main(Euler))
"""

LOADED = """\
world: {dt: 0.0005, duration: 0.2}
bodies:
  - name: lopsided, "one"
    tags: [driven]
    density: 500
    shapes:
      - {type: box, size: [0.4, 0.1, 0.2]}
      - {type: capsule, radius: 0.05, height: 0.4, position: [0.2, 0.1, 0.1]}
    orientation: {axis: [1, 2, 3], angle: 1}
    angular_velocity: [1, -2, 0.5]
    angular_damping: 1
  - {name: point, mass: 2, position: [2, 0, 0], velocity: [0, 3, 1], linear_damping: 0.5}
forces:
  - {type: spring, a: 'lopsided, "one"', b: point, point_a: [0.1, 0, 0], stiffness: 30,
     rest_length: 1, damping: 2}
  - {type: constant, force: [0, 20, 0], torque: [1, 0, 0], point: [0, 0, 0.1], frame: body,
     targets: [driven], start: 0.05, stop: 0.15}
  - {type: drag, linear: 0.3, quadratic: 0.2, angular: 0.1}
  - {type: mutual_gravity, G: 0.5, softening: 0.5}
  - {type: gravity, acceleration: [0, 0, 2], targets: ["p*"]}
"""
BALL = "{name: a, shape: {type: sphere, radius: 1}%s}"


class Adapter(CommandTest):
    def adapt(self, scene):
        self.write("scene.yaml", scene)
        self.write("engine.py", ENGINE)
        self.write("keep.sh", '#!/bin/sh\ncp "$1" scene.json\nexit 77\n')
        (self.folder / "keep.sh").chmod(0o755)
        self.call("test", "scene.yaml", "--engine", "./keep.sh")
        return subprocess.run([sys.executable, "-B", "engine.py", "scene.json", "out.csv"],
                              env=os.environ | {"PYTHONPATH": str(ROOT / "examples/engines")},
                              cwd=self.folder, text=True, capture_output=True, check=False)

    def test_frames_inertias_and_forces_give_the_motion_that_ohaosim_gives(self):
        quantities = {"position": "", "velocity": "v", "angular_velocity": "w", "orientation": "q"}
        metrics = "".join(f"  {prefix}{axis}{i}: {{value: 'body({name}).{quantity}.{axis}'}}\n"
                          for i, name in enumerate(('"lopsided"', '"point"'))
                          for quantity, prefix in quantities.items() for axis in "xyz")
        scene = LOADED.replace('lopsided, "one"', "lopsided")
        self.write("truth.yaml", f"{scene}metrics:\n{metrics}")
        truth = self.report("run", "truth.yaml", "-o", "/dev/null")["metrics"]
        run = self.adapt(LOADED)
        self.assertEqual(run.returncode, 0, run.stderr)
        with open(self.folder / "out.csv", newline="") as file:
            last = list(csv.DictReader(file))[-2:]
        self.assertEqual([row["body"] for row in last], ['lopsided, "one"', "point"])
        self.assertEqual(len(truth), 24)
        for name, value in truth.items():
            self.assertAlmostEqual(float(last[int(name[-1])][name[:-1]]), value, delta=0.003,
                                   msg=name)

    def test_a_key_that_it_does_not_apply_is_named_and_is_a_skip(self):
        for named, body, rest in (
                ("max_speed", ", max_speed: 3", ""),
                ("lock", ", lock: [x]", ""),
                ("sleep", "", "world: {sleep: true}"),
                ("region", "", "forces: [{type: drag, linear: 1, "
                               "region: {type: sphere, radius: 2}}]"),
                ("motor", "", "joints: [{type: hinge, a: a, axis: [1, 0, 0], motor: {speed: 1}}]"),
        ):
            with self.subTest(named):
                run = self.adapt(f"bodies: [{BALL % body}]\n{rest}\n")
                self.assertEqual(run.returncode, 77, run.stderr)
                self.assertIn(f"`{named}`", run.stderr)


if __name__ == "__main__":
    unittest.main()
