"""`ohaosim audit` through contacts and joints: one scene is run, and held against another."""

import csv
import math
import unittest

from support import CommandTest

BOX = "shape: {type: box, size: [0.4, 0.2, 0.3]}"
BALL = "shape: {type: sphere, radius: 0.1}"
SLOPE = "{name: floor, shape: {type: plane, normal: [sin(0.3), cos(0.3), 0]}, friction: %s}"
ON_SLOPE = "position: [0.1*sin(0.3), 0.1*cos(0.3), 0], orientation: {axis: [0, 0, -1], angle: 0.3}"
ROD = "mass: %s, shape: {type: box, size: [0.6, 0.06, 0.06]}, position: [%s, 2, 0]"
HINGE = "type: hinge, axis: [0, 0, 1]"

# Each has a parameter k: the scene, the k that it declares, a wrong k, and what that is found as.
CASES = {
    "sliding": (f"""bodies:
- {{name: floor, shape: {{type: plane}}, friction: k}}
- {{name: a, mass: 40, {BOX}, friction: k, position: [0, 0.1, 0], velocity: [4, 0, 3]}}""",
                0.5, 0.25, "contact-mismatch", "friction"),
    "stacked": (f"""bodies:
- {{name: floor, shape: {{type: plane}}, friction: k}}
- {{name: a, mass: 2, {BOX}, friction: k, position: [0, 0.1, 0], velocity: [4, 0, 0]}}
- {{name: b, mass: 1, {BOX}, friction: 1, position: [0, 0.3, 0], velocity: [4, 0, 0]}}""",
                0.2, 0.3, "contact-mismatch", "friction"),
    "rolling": (f"bodies: [{SLOPE % 1}, {{name: a, mass: 1, {BALL}, inertia: [k, k, k], "
                f"{ON_SLOPE}}}]", 0.004, 0.0067, "mass-mismatch", "inertia"),
    "skidding": ("bodies: [{name: floor, shape: {type: plane}, friction: 0.1}, "
                 f"{{name: a, mass: 1, {BALL}, inertia: [k, k, k], friction: 0.1, "
                 "position: [0, 0.1, 0], velocity: [6, 0, 0]}]",
                 0.004, 0.0067, "mass-mismatch", "inertia"),
    "damped": (f"bodies: [{{name: a, {ROD % (1, 0.3)}}}]\n"
               f"joints: [{{{HINGE}, a: a, anchor: [0, 2, 0], damping: k}}]",
               0, 0.1, "undeclared-force", "damping"),
    "rubbing": (f"bodies: [{{name: a, {ROD % (1, 0.3)}}}]\n"
                f"joints: [{{{HINGE}, a: a, anchor: [0, 2, 0], friction: k}}]",
                0.2, 0.5, "force-mismatch", "friction"),
    "double": (f"bodies: [{{name: a, {ROD % (1, 0.3)}}}, {{name: b, {ROD % (1, 0.9)}}}]\n"
               f"joints: [{{name: top, {HINGE}, a: a, anchor: [0, 2, 0]}},"
               f" {{name: knee, {HINGE}, a: b, b: a, anchor: [0.6, 2, 0], damping: k}}]",
               0.05, 0.3, "force-mismatch", "damping"),
    "spring": (f"bodies: [{{name: a, mass: 1, {BALL}}}, {{name: b, mass: k, {BALL}, "
               "position: [1.3, 0, 0]}]\n"
               "forces: [{type: spring, a: a, b: b, stiffness: 50, rest_length: 1}]",
               3, 4, "mass-mismatch", "mass"),
    "damper": (f"bodies: [{{name: a, mass: 1, {BALL}}}]\n"
               "forces: [{type: spring, a: a, point_b: [0, 1, 0], stiffness: 20, damping: k}]",
               1, 2, "force-mismatch", "damper_gain"),
    "impact": (f"bodies: [{{name: a, mass: 1, {BALL}, velocity: [2, 0, 0], restitution: 0.5}},"
               f" {{name: b, mass: k, {BALL}, position: [1, 0, 0], restitution: 0.5}}]",
               2, 3, "mass-mismatch", "mass"),
}
POSITIONS = ["time", "body", "x", "y", "z"]


class LinkTest(CommandTest):
    def audit(self, recording, *words):
        self.last = self.report("audit", "s.yaml", recording, "--fail-on", "never", *words)
        return {f["code"]: f["measured"] for f in self.last["findings"] if f["severity"] != "note"}

    def record(self, scene, k):
        self.write("s.yaml", "params: {k: %s}\nworld: {dt: 1/480, duration: 1.5, "
                             "gravity: [0, -9.81, 0]}\n%s" % (k, scene))
        self.call("run", "s.yaml", "--every", "4", "--fail-on", "never")

    def keep(self, columns):
        self.call("export", "s.h5", "-o", "all.csv")
        with open(self.folder / "all.csv") as file:
            rows = [",".join(row[c] if c == "body" else "%.6f" % float(row[c]) for c in columns)
                    for row in csv.DictReader(file)]
        self.write("r.csv", "\n".join([",".join(columns)] + rows))
        return "r.csv"


class Links(LinkTest):
    def test_a_wrong_coefficient_is_measured_and_a_right_one_passes(self):
        for name, (scene, declared, actual, code, figure) in CASES.items():
            with self.subTest(name):
                self.record(scene, actual)
                self.assertEqual(self.audit("s.h5"), {})
                self.assertGreater(self.last["samples_used"], 0.7 * self.last["samples"])
                found = self.audit("s.h5", "--set", f"k={declared}")
                self.assertIn(code, found)
                self.assertAlmostEqual(found[code][figure], actual, delta=0.05 * actual)

    def test_positions_alone_show_it_too(self):
        for name in ["sliding", "stacked", "rolling", "damped", "double"]:
            scene, declared, actual, code, figure = CASES[name]
            with self.subTest(name):
                self.record(scene, actual)
                self.assertEqual(self.audit(self.keep(POSITIONS)), {})
                found = self.audit("r.csv", "--set", f"k={declared}")
                self.assertIn(code, found)
                self.assertAlmostEqual(found[code][figure], actual, delta=0.05 * actual)

    def test_restitution_is_measured_on_a_tumbling_box(self):
        for actual, declared in [(0.15, 0.6), (0.85, 0.5)]:
            self.record("bodies: [{name: floor, shape: {type: plane}}, "
                        f"{{name: a, mass: 1, {BOX}, position: [0, 2, 0], restitution: k, "
                        "angular_velocity: [3, 2, 1]}]", actual)
            self.assertEqual(self.audit("s.h5"), {})
            found = self.audit("s.h5", "--set", f"k={declared}")
            self.assertAlmostEqual(found["contact-mismatch"]["restitution"], actual, delta=0.05)

    def test_a_ball_that_rolls_far_in_a_frame_does_not_creep(self):
        for radius, roll, twist in [(0.001, 150, 150), (0.0002, 500, 0)]:
            with self.subTest(radius=radius):
                self.record("bodies: [{name: floor, shape: {type: plane}}, {name: a, mass: 0.001, "
                            "shape: {type: sphere, radius: k}, position: [0, k, 0], velocity: "
                            f"[{roll}*k, 0, 0], angular_velocity: [0, {twist}, -{roll}]}}]", radius)
                self.assertEqual(self.audit("s.h5"), {})

    def test_a_gain_within_the_tolerance_is_not_taken_for_friction(self):
        self.record(f"bodies: [{{name: a, mass: 1, {BOX}, gravity_scale: k}}]\n"
                    "joints: [{type: slider, a: a, axis: [0, 1, 0]}]", 0.99)
        self.assertEqual(self.audit("s.h5", "--set", "k=1"), {})

    def test_a_box_may_rest_on_a_slope_only_within_the_cone(self):
        self.record(f"bodies: [{SLOPE % 'k'}, {{name: a, mass: 1, {BOX}, friction: k, "
                    f"{ON_SLOPE}}}]", 0.5)
        self.assertEqual(self.audit("s.h5"), {})
        self.assertEqual(self.last["samples_used"], self.last["samples"])
        found = self.audit("s.h5", "--set", "k=0.2")
        self.assertAlmostEqual(found["contact-mismatch"]["friction_low"], math.tan(0.3), 3)

    def test_a_force_that_never_stops_is_not_laid_to_gravity(self):
        self.record(f"bodies: [{{name: a, mass: 1, {BALL}}}]\n"
                    "forces: [{type: constant, force: [0, 5, 0], stop: k}]", 9)
        self.assertEqual(set(self.audit("s.h5", "--set", "k=0.7")), {"lingering-force"})


class Sampling(LinkTest):
    def spin_steadily(self, recorded):
        """A box that turns about a fixed axis, which is not a principal one, at 30 Hz."""
        self.write("s.yaml", "world: {dt: 1/60, gravity: [0, 0, 0]}\n"
                             f"bodies: [{{mass: 1, {BOX}, angular_velocity: [3, 4, 0]}}]")
        rows = ["%.6f,0,0,0,%.6f,%.6f,%.6f,0,%g,%g,0"
                % (i / 30, math.cos(i / 12), 0.6 * math.sin(i / 12), 0.8 * math.sin(i / 12),
                   *recorded) for i in range(90)]
        self.write("r.csv", "\n".join(["time,x,y,z,qw,qx,qy,qz,wx,wy,wz"] + rows))
        return set(self.audit("r.csv"))

    def test_a_tumble_at_a_constant_spin_lacks_the_gyroscopic_term(self):
        self.assertEqual(self.spin_steadily((3, 4)), {"missing-gyroscopic"})

    def test_a_spin_of_zero_is_not_that_of_a_turning_body(self):
        self.assertIn("inconsistent-velocity", self.spin_steadily((0, 0)))

    def test_more_frames_of_a_rounded_fall_give_no_wider_range(self):
        self.write("s.yaml", f"world: {{dt: 0.002}}\nbodies: [{{mass: 1, {BALL}}}]")
        widths = []
        for every in [10, 1]:
            rows = ["%.3f,%.4f,%.4f,0" % (t, math.pi * t, 8 * t - 4.905 * t * t)
                    for t in [0.002 * i for i in range(0, 750, every)]]
            self.write("r.csv", "\n".join(["time,x,y,z"] + rows))
            self.assertEqual(self.audit("r.csv"), {})
            widths.append(self.last["gains"][0]["high"] - self.last["gains"][0]["low"])
        self.assertLess(widths[1], min(widths[0], 0.01))


if __name__ == "__main__":
    unittest.main()
