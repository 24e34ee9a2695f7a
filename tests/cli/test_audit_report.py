"""What `ohaosim audit` reports: its coverage, every finding, and the scene's expectations."""

import math
import unittest
from xml.etree import ElementTree

from support import ROOT, CommandTest

RECORDINGS = ROOT / "tests" / "recordings"
BALL = "{name: ball, mass: 2, shape: {type: sphere, radius: 0.1}, position: [0, 5, 0]}"
LANDING = math.sqrt(2 * 4.9 / 9.81)


def fall(t, g=9.81):
    return 5 - g * t * t / 2


def bounce(t):
    """Of the ball on a floor, with a restitution of 1."""
    return fall(t if t < LANDING else t - 2 * LANDING)


class ReportTest(CommandTest):
    def record(self, height, times, digits="%.17g", bodies=("ball",)):
        self.write("r.csv", "time,body,x,y,z\n" + "".join(
            f"{t!r},{body},{3 * i},{digits % height(t)},0\n"
            for t in times for i, body in enumerate(bodies)))

    def audit(self, *words, status=0):
        return self.report("audit", "s.yaml", "r.csv", *words, status=status)

    def cases(self):
        return list(ElementTree.parse(self.folder / "a.xml").iter("testcase"))


class Coverage(ReportTest):
    def test_a_body_that_is_not_recorded_is_an_error(self):
        rows = (RECORDINGS / "one_sided_spring.csv").read_text().splitlines()
        self.write("r.csv", "\n".join(row for row in rows if ",b," not in row))
        report = self.report("audit", RECORDINGS / "one_sided_spring.yaml", "r.csv", status=1)
        self.assertEqual([f["bodies"] for f in report["findings"]
                          if (f["code"], f["severity"]) == ("nothing-audited", "error")],
                         [["b"], ["a"]])
        self.assertEqual((report["samples_used"], report["samples"]), (0, 2 * 239))

    def test_an_aspect_is_checked_unchecked_or_does_not_apply(self):
        self.write("s.yaml", f"bodies: [{BALL}, {{name: off, mass: 1, enabled: false}}]")
        self.record(fall, [i / 60 for i in range(30)])
        report = self.audit()
        self.assertEqual(report["coverage"], [{"body": "ball", "any": 1, "translation": 1,
                                               "rotation": 0, "contacts": None, "joints": None}])
        self.assertEqual((report["samples_used"], report["samples"]), (28, 28))
        self.assertRegex(self.call("audit", "s.yaml", "r.csv").stdout, "ball +100% +0% +n/a +n/a")

    def test_two_frames_check_nothing(self):
        self.write("s.yaml", f"bodies: [{BALL}]")
        self.record(fall, [0, 0.1])
        self.assertIn("nothing-audited", [f["code"] for f in self.audit(status=1)["findings"]])

    def test_files_list_every_finding_and_the_terminal_a_few(self):
        self.write("s.yaml", "bodies: [{name: 'b{i}', mass: 1, position: [3*i, 5, 0], "
                             "repeat: {i: 100}}]")
        self.record(lambda t: fall(t, 2 * 9.81), [i / 60 for i in range(12)],
                    bodies=[f"b{i}" for i in range(100)])
        report = self.audit("--junit", "a.xml", status=1)
        self.assertEqual([f["bodies"] for f in report["findings"] if f["code"] == "double-gravity"],
                         [[f"b{i}"] for i in range(100)])
        self.assertEqual(len({(case.get("classname"), case.get("name")) for case in self.cases()
                              if case.find("failure") is not None}), 100)
        text = self.call("audit", "s.yaml", "r.csv", status=1).stdout
        self.assertIn("and 97 more of this kind", text)
        self.assertLess(text.count("\n"), 80)

    def test_every_command_can_fail_on_a_note(self):
        self.write("s.yaml", f"world: {{dt: 0.3, duration: 1}}\nbodies: [{BALL}]\n"
                             "forces: [{type: drag, linear: 1, start: 0.6}]")
        self.record(fall, [i / 60 for i in range(12)])
        for words in (["check"], ["run", "-o", "/dev/null"], ["test"], ["audit", "--dt", "1/60"],
                      ["sweep", "--vary", "world.seed=1,2", "-o", "/dev/null"]):
            words = [words[0], "s.yaml", *["r.csv"] * (words[0] == "audit"), *words[1:]]
            self.call(*words, "--fail-on", "warning")
            self.call(*words, "--fail-on", "note", status=1)
        self.assertIn("duration-rounded",
                      self.call("check", "s.yaml", "-q", "--fail-on", "note", status=1).stdout)


class Expectations(ReportTest):
    def verdicts(self, *expectations, world="{}", more="", status=0):
        self.write("s.yaml", f"world: {world}\nbodies: [{BALL}{more}]\nexpect:\n" +
                   "".join(f"  - {{{each}}}\n" for each in expectations))
        self.last = self.audit("--junit", "a.xml", status=status)["expectations"]
        return [each.get("passed", "skipped") for each in self.last]

    def test_a_runs_own_recording_gives_its_metrics(self):
        self.write("s.yaml", """\
world: {duration: 0.5}
bodies: [{name: arm, mass: 1, shape: {type: box, size: [1, 0.1, 0.1]}, position: [0.5, 0, 0]}]
joints: [{name: pin, type: hinge, a: arm, anchor: [0, 0, 0], axis: [0, 0, 1]}]
metrics:
  angle: pin.angle
  rate: {value: pin.rate, at: 0.25}
  lost: {value: energy.total - initial(energy.total), over: min}
  mean: {value: arm.speed, over: mean, from: 0.1, to: 0.4}
  steep: {value: t, when: arm.axis_x.y < -0.5}
  work: work(gravity)
""")
        wanted = self.report("run", "s.yaml", "-o", "s.h5")["metrics"]
        report = self.report("audit", "s.yaml", "s.h5", "--fail-on", "never")
        self.assertEqual(list(report["skipped_metrics"]), ["work"])
        self.assertEqual(len(report["metrics"]), 5)
        for name, value in report["metrics"].items():
            self.assertAlmostEqual(value, wanted[name], 9, name)

    def test_times_between_frames_and_velocities_come_from_the_positions(self):
        self.record(fall, [i / 10 for i in range(11)])
        right = [f"value: ball.position.y, at: 0.425, equals: {fall(0.425)}, within: 1.0e-9",
                 "value: ball.velocity.y, equals: -9.81, within: 1.0e-9",
                 "value: ball.position.y + 9.81*t^2/2, every: 0.125, equals: 5, within: 1.0e-9",
                 "value: t, when: ball.position.y < 2, equals: sqrt(6/9.81), within: 0.01",
                 "value: energy.total, over: max, equals: 2*9.81*5, within: 1.0e-6"]
        self.assertEqual(self.verdicts(*right), [True] * 5)
        self.record(lambda t: fall(t, 9.5), [i / 10 for i in range(11)])
        self.assertEqual(self.verdicts(*right[:3], status=1), [False] * 3)
        self.assertEqual(sum(case.find("failure") is not None for case in self.cases()), 3)
        self.audit("--fail-on", "never")

    def test_what_a_recording_lacks_is_skipped_with_the_reason(self):
        self.record(fall, [i / 60 for i in range(31)])
        lacking = {"value: work(gravity), above: 0": "work",
                   "value: ball.position.y, at: 0.9, above: 0": "0 s to 0.5 s",
                   "value: ball.position.y, above: 0": "0 s to 0.5 s",
                   "value: ball.speed, over: max, below: 100": "0 s to 0.5 s",
                   "value: ball.axis_x.x, at: 0.1, above: 0": "orientation",
                   "finding: energy-drift": "only a run"}
        self.assertEqual(self.verdicts(*lacking, world="{duration: 1}"), ["skipped"] * 6)
        for expectation, reason in zip(self.last, lacking.values()):
            self.assertIn(reason, expectation["skipped"])
        self.assertEqual(sum(case.find("skipped") is not None for case in self.cases()), 6)

    def test_a_bound_that_is_broken_early_fails_though_the_recording_is_short(self):
        self.record(fall, [i / 60 for i in range(31)])
        self.assertEqual(self.verdicts("value: ball.speed, over: max, below: 1",
                                       world="{duration: 1}", status=1), [False])

    def test_rounding_fails_no_expectation(self):
        self.record(fall, [i / 60 for i in range(61)], "%.4f")
        self.assertEqual(self.verdicts(
            "value: abs(ball.position.y - 5 + 9.81*t^2/2), over: max, below: 1.0e-9",
            "value: abs(ball.velocity.y + 9.81*t), every: 0.05, below: 1.0e-9",
            "value: ball.position.y, at: 0.5, equals: 3.775, within: 1.0e-6", status=1),
            ["skipped", "skipped", False])

    def test_a_bounce_between_frames_fails_no_expectation(self):
        self.record(bounce, [0.05 + i / 10 for i in range(19)])
        self.assertEqual(self.verdicts(
            "value: ball.position.y, over: min, below: 0.11",
            "value: ball.position.y, at: 1, equals: 0.1, within: 0.01",
            "value: t, when: ball.position.y < 0.2, equals: 0.99, within: 0.02",
            "value: ball.speed, at: 1, below: 5",
            "value: ball.position.y, over: min, above: 0.09",
            more=", {shape: plane, restitution: 1}"), ["skipped"] * 4 + [True])

    def test_an_uncertainty_covers_the_error_even_at_the_ends(self):
        self.record(lambda t: math.sin(5 * t), [i / 20 for i in range(21)])
        times = [0, 0.025, 0.5, 0.975, 1]
        self.write("s.yaml", f"bodies: [{BALL}]\nmetrics:\n" + "".join(
            f"  v{i}: {{value: ball.velocity.y, at: {t}}}\n" for i, t in enumerate(times)))
        report = self.audit("--fail-on", "never")
        for i, t in enumerate(times):
            uncertainty = report["uncertainties"][f"v{i}"]
            self.assertLess(abs(report["metrics"][f"v{i}"] - 5 * math.cos(5 * t)), uncertainty)
            self.assertLess(uncertainty, 1)

    def test_an_expected_finding_does_not_fail_the_audit(self):
        self.record(lambda t: fall(t, 2 * 9.81), [i / 60 for i in range(31)])
        self.assertEqual(self.verdicts("finding: double-gravity"), [True])
        self.assertEqual(self.verdicts("findings: none", "finding: creep", status=1), [False] * 2)


if __name__ == "__main__":
    unittest.main()
