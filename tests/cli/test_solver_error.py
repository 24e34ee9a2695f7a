"""The solver's error as a user meets it: in the finding, the result, the summary and the plot."""

import math
import signal
import subprocess
import time
import unittest

import h5py
import numpy as np
from support import PROGRAM, CommandTest

# The press meets the ball at t = 0.2 s, and goes on at 0.1 m/s.
PRESS = """\
world: {dt: 1/100, duration: 1, gravity: [0, 0, 0]}
bodies:
  - {name: ground, shape: {type: plane}}
  - {name: ball, mass: 1, shape: {type: sphere, radius: 0.5}, position: [0, 0.5, 0]}
  - {name: press, type: kinematic, shape: {type: box, size: [2, 2, 2]}, position: [0, 2.02, 0],
     velocity: [0, -0.1, 0]}
"""
# The rack draws away at 0.1 m/s from a box that the other rod holds back.
RODS = """\
world: {dt: 1/100, duration: 1, gravity: [0, 0, 0]}
bodies:
  - {name: box, mass: 1, shape: {type: box, size: [1, 1, 1]}}
  - {name: rack, type: kinematic, position: [2, 0, 0], velocity: [0.1, 0, 0]}
joints: [{type: distance, a: box, point_b: [-2, 0, 0]}, {type: distance, a: box, b: rack}]
"""
MOTOR = """\
world: {duration: 0.5}
bodies:
  - {name: ground, shape: {type: plane}}
  - {name: arm, mass: 1, shape: {type: box, size: [1, 0.1, 0.1]}, position: [0.5, 0.3, 0]}
joints: [{name: pivot, type: hinge, a: arm, anchor: [0, 0.3, 0], axis: [0, 0, 1],
          motor: {speed: -2}}]
"""
REST = """\
world: {ticks: 100}
bodies:
  - {name: ground, shape: {type: plane}}
  - {name: box, mass: 1, shape: {type: box, size: [1, 1, 1]}, position: [0, 0.5, 0]}
"""
NET = """\
params: {n: 12, s: 1/n}
world: {duration: 1}
bodies:
  - {name: "p_{i}_{j}", repeat: [{i: n}, {j: n}], mass: 1/n^2, position: [(i + 1)*s, 0, j*s],
     velocity: [0, 0, 0.5*(i + 1)*s]}
joints:
  - {type: distance, repeat: {j: n}, a: "p_0_{j}", point_b: [0, 0, j*s]}
  - {type: distance, repeat: [{i: n - 1}, {j: n}], a: "p_{i}_{j}", b: "p_{i + 1}_{j}"}
  - {type: distance, repeat: [{i: n}, {j: n - 1}], a: "p_{i}_{j}", b: "p_{i}_{j + 1}"}
"""


class SolverTest(CommandTest):
    def run_scene(self, text, *words, **options):
        self.write("scene.yaml", text)
        return self.report("run", "scene.yaml", *words, **options)

    def recorded(self, *names):
        with h5py.File(self.folder / "scene.h5") as file:
            return [file["diagnostics"][name][:] for name in names or ["solver_error", "substeps"]]

    def finding(self, report, code="solver-unconverged"):
        return next((finding for finding in report["findings"] if finding["code"] == code), None)

    def assert_shared_by_two(self, errors, excess):
        """Two constraints take up an excess: the worse has at least half, and at most all."""
        np.testing.assert_array_less(excess / 2 - 1e-6, errors)
        np.testing.assert_array_less(errors, excess + 1e-6)


class Finding(SolverTest):
    def test_a_crushed_ball_is_named_with_the_time_and_the_error(self):
        finding = self.finding(self.run_scene(PRESS))
        errors, t = self.recorded("solver_error", "time")
        self.assert_shared_by_two(errors, np.maximum(0.1 * (t - 0.2), 0) / 0.5)
        # Half of the excess passes the bound for an impact, 0.01, at t = 0.3 s.
        self.assertIn(finding["tick"], range(21, 32))
        self.assertEqual((finding["severity"], finding["count"]), ("warning", 1))
        self.assertIn("ball", finding["bodies"])
        self.assertEqual(finding["measured"], {"error": errors[finding["tick"]], "accuracy": 0.001,
                                               "worst_error": errors[-1],
                                               "ticks": 101 - finding["tick"]})
        for words in ['"ball"', f"t = {finding['tick'] / 100:g} s", "accuracy is 0.001"]:
            self.assertIn(words, finding["message"])

    def test_a_box_between_rods_that_cannot_both_hold_is_no_faster_than_their_ends(self):
        report = self.run_scene(RODS)
        self.assertEqual((report["stop_reason"], self.finding(report)["bodies"][0]), ("end", "box"))
        errors, t, kinetic = self.recorded("solver_error", "time", "kinetic_energy")
        self.assert_shared_by_two(errors, 0.1 * t / 0.5)
        self.assertLess(kinetic.max(), 1.01 * 0.1**2 / 2)
        self.assertNotIn("inf%", str(report["findings"]))

    def test_a_motor_with_no_bound_fails_when_its_arm_meets_the_ground(self):
        finding = self.finding(self.run_scene(MOTOR))
        angle = math.asin(0.3 / math.hypot(1, 0.05)) - math.atan(0.05)
        self.assertAlmostEqual(finding["tick"], 240 * angle / 2, delta=2)
        self.assertIn("arm", finding["bodies"])

    def test_a_motor_with_a_bound_merely_stalls(self):
        report = self.run_scene(MOTOR, "--set", "joints.pivot.motor.max_torque=5")
        self.assertIsNone(self.finding(report))

    def test_it_can_fail_a_run_be_expected_or_be_allowed(self):
        strict = ["--fail-on", "warning"]
        self.run_scene(PRESS, *strict, status=1)
        self.run_scene(PRESS, *strict, "--set", "expect=[{finding: solver-unconverged}]")
        report = self.run_scene(PRESS, *strict, "--set", "diagnostics.allow=[solver-unconverged]")
        self.assertEqual(self.finding(report)["severity"], "note")

    def test_the_accuracy_is_a_share_between_0_and_1(self):
        for accuracy in [0, -0.1, 1]:
            self.assertIn("accuracy", self.call("check", "spring.yaml", "--set",
                                                f"world.solver.accuracy={accuracy}",
                                                status=2).stderr)

    def test_energy_drift_sees_what_a_large_net_of_ideal_rods_loses(self):
        report = self.run_scene(NET, "--set", "world.solver.accuracy=0.03", "--set",
                                "diagnostics.energy_tolerance=1e-4")
        total, residual = self.recorded("total_energy", "energy_residual")
        np.testing.assert_allclose(residual, total - total[0], atol=1e-5)
        seen = self.finding(report, "energy-drift")["measured"]["residual"]
        self.assertTrue(abs(residual).max() / 4 < seen <= abs(residual).max(), seen)


class Record(SolverTest):
    def test_a_thinned_frame_holds_the_worst_of_its_ticks(self):
        self.run_scene(NET)
        series = self.recorded()
        self.assertTrue((np.diff(series[0]) < 0).any())
        self.run_scene(NET, "--set", "output={every: 50, from: 0.4}")
        ticks = [0, 100, 150, 200, 240]
        for thinned, whole in zip(self.recorded(), series):
            self.assertEqual(list(thinned), [0] + [whole[after + 1:last + 1].max()
                                                   for after, last in zip(ticks, ticks[1:])])

    def test_threads_and_a_resume_change_no_bit(self):
        words = ["--every", "50", "--duration", "2"]
        whole = self.run_scene(NET, *words, "--threads", 1)["solver"], self.recorded()
        checkpoint = self.folder / "scene.h5.checkpoint"
        with subprocess.Popen([PROGRAM, "run", "scene.yaml", *words, "--checkpoint-every", "49"],
                              cwd=self.folder, stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not checkpoint.exists():
                time.sleep(0.001)
            process.send_signal(signal.SIGKILL)
        resumed = self.run_scene(NET, *words, "--resume", "--threads", 3)["solver"]
        np.testing.assert_equal((resumed, self.recorded()), whole)

    def test_a_box_at_rest_takes_one_sub_step_to_each_step_of_every_tick(self):
        for steps in [1, 3]:
            self.run_scene(REST, "--set", f"world.solver.substeps={steps}")
            errors, substeps = self.recorded()
            self.assertEqual(list(substeps), [0] + 100 * [steps])
            self.assertLess(errors.max(), 1e-12)

    def test_the_summary_gives_the_worst_of_the_run_with_or_without_a_file(self):
        solver = self.run_scene(PRESS, "--every", 0)["solver"]
        errors, substeps = self.recorded()
        stored = {"worst_error": errors.max(), "most_substeps": substeps.max()}
        self.assertEqual(self.report("info", "scene.h5")["solver"], stored)
        self.assertEqual(solver, {**stored, "accuracy": 0.001, "tick": 100,
                                  "bodies": solver["bodies"]})
        self.assertIn(solver["bodies"], [["ground", "ball"], ["ball", "press"]])
        self.assertIn(f"Solver  worst error {errors.max():.3g} of size (accuracy 0.001)",
                      self.call("run", "scene.yaml", "-o", "/dev/null").stdout)

    def test_bodies_that_never_touch_leave_the_solver_unmentioned(self):
        self.assertNotIn("Solver", self.call("run", "spring.yaml", "-o", "scene.h5").stdout)
        self.assertNotIn("solver", self.report("info", "scene.h5"))
        self.assertFalse(np.any(self.recorded()))

    def test_the_dashboard_draws_the_error_against_the_accuracy(self):
        self.run_scene(PRESS, "--set", "world.solver.accuracy=0.002")
        if "without cairo" in self.call("plot", "scene.h5", status=2).stderr:
            self.skipTest("needs cairo")
        panels = self.report("plot", "scene.h5", "-o", "out.svg")["panels"]
        self.assertEqual([panel["title"] for panel in panels[-3:]],
                         ["Solver error", "Sub-steps", "Paths"])
        self.assertEqual(panels[-3]["legend"], ["error", "accuracy", "in an impact"])
        np.testing.assert_allclose([[line["min"], line["max"]] for line in panels[-3]["series"]],
                                   [[0, self.recorded()[0].max()], [0.002] * 2, [0.02] * 2])


if __name__ == "__main__":
    unittest.main()
