"""`ohaosim audit`, on a real engine's recordings and on motions with closed forms."""

import math
import random
import unittest
from itertools import accumulate
from xml.etree import ElementTree

from support import ROOT, CommandTest

RECORDINGS = ROOT / "tests" / "recordings"
THROW = """\
world: {dt: 1/60}
bodies: [{name: ball, mass: 2, shape: {type: sphere, radius: 0.1}, position: [0, 50, 0]}]
"""


def flight(t, g=9.81, c=1e-7):
    """From (0, 50, 0) at (6, 8, 0) m/s, under gravity g and linear damping c."""
    reach = -math.expm1(-c * t) / c
    return 6 * reach, 50 + 8 * reach + g / c * (reach - t), 0


def euler_fall(steps, g, c=0):
    """The heights that symplectic Euler gives, from rest at 10 m, with linear damping c."""
    y, v = 10, 0
    yield y
    for step in steps:
        v -= (g + c * v) * step
        y += v * step
        yield y


class AuditTest(CommandTest):
    def audit(self, scene, recording, *words):
        self.last = self.report("audit", scene, recording, "--fail-on", "never", *words)
        self.gains = {(g["source"], g["body"]): g["gain"] for g in self.last["gains"]}
        return {f["code"]: f for f in self.last["findings"] if f["severity"] != "note"}

    def record(self, path, times=None, digits="%.9g", scene=THROW):
        self.write("throw.yaml", scene)
        rows = [",".join([digits % t, "ball"] + [digits % x for x in path(t)])
                for t in times or [i / 60 for i in range(180)]]
        self.write("throw.csv", "\n".join(["time,body,x,y,z"] + rows))
        return self.audit("throw.yaml", "throw.csv")


class RealEngine(AuditTest):
    VERDICTS = {
        "one_sided_spring": ({"one-sided-force"}, {("link", "a"): 1, ("link", "b"): 0}),
        "earth_preset": ({"double-gravity"}, {("gravity", "ball"): 2, ("air", "ball"): 1}),
        "anchored_spring": (set(), {("gravity", "bob"): 1, ("tether", "bob"): 1}),
        "default_damping": ({"undeclared-force"}, {("gravity", "ball"): 1}),
        "deadband": ({"dropped-force"}, {("drag", "mote"): 0}),
        "buoyant_stone": ({"impossible-buoyancy", "inconsistent-velocity"}, {}),
    }

    def test_verdicts_hold_for_whole_and_for_thinned_recordings(self):
        for name, (codes, gains) in self.VERDICTS.items():
            header, *rows = (RECORDINGS / f"{name}.csv").read_text().splitlines()
            for every, width in [(1, 8), (1, 5), (3, 8)]:
                with self.subTest(name=name, every=every, width=width):
                    kept = [r for r in rows if round(float(r.split(",")[0]) * 60) % every == 0]
                    self.write("r.csv", "\n".join(",".join(row.split(",")[:width])
                                                  for row in [header] + kept))
                    found = self.audit(RECORDINGS / f"{name}.yaml", "r.csv")
                    self.assertEqual(set(found),
                                     codes if width == 8 else codes - {"inconsistent-velocity"})
                    for key, gain in gains.items():
                        self.assertAlmostEqual(self.gains[key], gain, delta=0.05)

    def test_bullet_with_damping_left_on(self):
        found = self.audit(ROOT / "bench/bullet_throw.yaml", RECORDINGS / "bullet_throw.csv",
                           "--columns", "time=step,body=id,x=px,y=py,z=pz",
                           "--time-scale", "1/60", "--bodies", "1=ball")
        self.assertEqual(set(found), {"undeclared-force", "deep-penetration"})
        self.assertAlmostEqual(found["deep-penetration"]["measured"]["depth"], 0.025, delta=1e-3)
        self.assertAlmostEqual(found["undeclared-force"]["measured"]["linear_damping"],
                               -math.log(1 - 0.04), delta=0.001)


class ClosedForms(AuditTest):
    def test_rounded_times_and_positions_are_no_finding(self):
        for digits in ["%.2f", "%.3f", "%g", "%.17g"]:
            self.assertEqual(self.record(flight, digits=digits), {})

    def test_damping_is_measured_at_uneven_times(self):
        draw = random.Random(1)
        times = [(i + 0.6 * draw.random()) / 30 for i in range(90)]
        found = self.record(lambda t: flight(t, c=0.1), times)
        self.assertAlmostEqual(found["undeclared-force"]["measured"]["linear_damping"], 0.1, 3)

    def test_damping_in_a_straight_fall_is_not_laid_to_gravity(self):
        draw = random.Random(2)
        fall = {i / 60: (0, y, 0) for i, y in enumerate(euler_fall([1 / 60] * 240, 9.81, 0.05))
                if draw.random() < 0.3}
        self.assertEqual(set(self.record(fall.get, list(fall))), {"undeclared-force"})

    def test_an_engine_whose_step_varies_has_exact_gains(self):
        draw = random.Random(1)
        steps = [draw.uniform(0.5, 1.5) / 60 for _ in range(240)]
        times = [0, *accumulate(steps)]
        for gain, codes in [(1, set()), (1.1, {"force-mismatch"}), (2, {"double-gravity"})]:
            fall = {t: (0, y, 0) for t, y in zip(times, euler_fall(steps, gain * 9.81))}
            self.assertEqual(set(self.record(fall.get, times)), codes)
            self.assertAlmostEqual(self.gains["gravity", "ball"], gain, delta=0.005)

    def test_every_third_of_varying_steps_is_no_finding(self):
        draw = random.Random(1)
        steps = [draw.uniform(0.5, 1.5) / 60 for _ in range(240)]
        times = [0, *accumulate(steps)]
        fall = {t: (-40 * math.expm1(-t / 2), y, 0)
                for t, y in zip(times, euler_fall(steps, 9.81, 0.5))}
        scene = THROW + "forces: [{type: drag, linear: 1}]"
        self.assertEqual(self.record(fall.get, times[::3], scene=scene), {})

    def test_a_rounded_clock_need_not_start_on_a_tick(self):
        exact = {round(0.005 + i / 60, 3): flight(0.005 + i / 60) for i in range(180)}
        self.assertEqual(self.record(exact.get, list(exact)), {})
        self.assertAlmostEqual(self.gains["gravity", "ball"], 1, delta=0.02)

    def test_a_gain_that_is_probably_wrong_is_not_passed(self):
        self.record(lambda t: flight(t, 0.9498 * 9.81), digits="%.4f")
        self.assertEqual((self.gains, len(self.last["undecided"])), ({}, 1))

    def test_jitter_in_the_clock_is_no_force(self):
        draw = random.Random(1)
        self.assertEqual(self.record(lambda t: flight(t + draw.uniform(0, 0.002))), {})

    def test_the_engines_step_may_be_longer_than_the_scenes(self):
        self.write("shot.yaml", "bodies: [{mass: 1, velocity: [30, 9, 1]}]\n"
                                "forces: [{type: drag, quadratic: 0.1}]")
        for method in ["symplectic_euler", "explicit_euler"]:
            self.call("run", "shot.yaml", "--dt", "1/60", "--set", f"world.integrator={method}",
                      "--fail-on", "never")
            self.assertEqual(self.audit("shot.yaml", "shot.h5"), {})

    def test_gusts_of_another_pattern_are_no_finding(self):
        self.write("gusts.yaml", THROW + "presets: [{type: windy, gust: 0.4}]")
        for seed in range(1, 6):
            words = "run", "gusts.yaml", "--duration", "2", "--set", f"world.seed={seed}"
            self.call(*words)
            self.assertEqual(self.audit("gusts.yaml", "gusts.h5"), {})
            self.call(*words, "--set", "world.gravity=[0,-40,0]")
            found = self.audit("gusts.yaml", "gusts.h5")
            self.assertIn("gravity", found["force-mismatch"]["sources"])

    def test_bodies_that_fall_side_by_side_are_in_free_flight(self):
        words = "--set", "world.gravity=[0,-9.81,0]"
        self.call("run", "spring.yaml", "--set", "world.gravity=[0,-19.62,0]", "--set", "k=10",
                  "--duration", "4", "--every", "24")
        found = self.audit("spring.yaml", "spring.h5", *words, "--set", "k=10")
        self.assertEqual(self.last["samples_used"], self.last["samples"])
        self.assertEqual(set(found), {"double-gravity"})

    def test_a_constant_force_is_measured(self):
        found = self.record(lambda t: (*flight(t)[:2], 0.75 * t * t))
        self.assertAlmostEqual(found["undeclared-force"]["measured"]["force"], 3, 2)

    def test_sources_that_look_alike_are_not_guessed(self):
        scene = THROW + "forces: [{name: lift, type: constant, force: [0, 4, 0]}]"
        self.assertEqual(self.record(lambda t: flight(t, 7.81), scene=scene), {})
        self.assertEqual((self.gains, len(self.last["undecided"])), ({}, 2))
        found = self.record(flight, scene=scene)
        self.assertEqual(found["force-mismatch"]["sources"], ["gravity", "lift"])

    def test_a_result_file_is_held_against_the_scene_without_its_quirks(self):
        quirk = "--set", "quirks=[one_sided_pairs]"
        self.call("run", "spring.yaml", *quirk, status=1)
        self.assertEqual(set(self.audit("spring.yaml", "spring.h5", *quirk)), {"one-sided-force"})


class Usage(AuditTest):
    def test_columns_bodies_and_time_may_be_the_engines_own(self):
        self.write("throw.yaml", THROW)
        rows = ["%.9g;%.9g;%.9g;7;%d" % (*flight(i / 60, 19.62), i) for i in range(90)]
        self.write("log.csv", "\ufeffA throw\r\n\r\nPX;Y;Z;id;step\r\n"
                   + "\r\n".join(rows).replace(".", ","))
        words = "--columns", "time=step,x=px,body=id", "--time-scale", "1/60"
        found = self.audit("throw.yaml", "log.csv", *words, "--bodies", "7=ball")
        self.assertEqual(set(found), {"double-gravity"})
        self.assertIn("--bodies 7=NAME",
                      self.call("audit", "throw.yaml", "log.csv", *words, status=2).stderr)

    def test_a_bad_row_is_placed(self):
        self.write("throw.yaml", THROW)
        for row, words in [("1,ball,0,up,0", "3:10: error: y must be a number"),
                           ("0,ball,1,1,1", "3:1: error: line 2 has this body")]:
            self.write("bad.csv", "time,body,x,y,z\n0,ball,0,0,0\n" + row)
            self.assertIn(words, self.call("audit", "throw.yaml", "bad.csv", status=2).stderr)

    def test_junit_is_valid_whatever_a_name_holds(self):
        self.record(lambda t: flight(t, 5))
        name = 'a<&"\x01\uffff.csv'
        (self.folder / "throw.csv").rename(self.folder / name)
        self.call("audit", "throw.yaml", name, "--junit", "out.xml", status=1)
        case = ElementTree.parse(self.folder / "out.xml").find("*/testcase[failure]")
        self.assertEqual(case.attrib, {"classname": 'a<&"\ufffd\ufffd.csv',
                                       "name": "force-mismatch"})
        self.call("audit", "throw.yaml", name, "--tolerance", "0.6")
        self.call("audit", "throw.yaml", name, "--junit", name, status=2)


if __name__ == "__main__":
    unittest.main()
