"""`ohaosim fit`, on data from closed forms.

FIT_TRIALS sets how many seeded data sets each test of calibration fits.
"""

import math
import os
import random
import statistics
import unittest

from support import CommandTest

TRIALS = int(os.environ.get("FIT_TRIALS", "8"))
G = 9.81
OSCILLATOR = """params: {k: 30, c: 0.2, m: 1, unused: 1}
world: {gravity: [0, 0, 0], dt: 0.02, duration: 0.1, integrator: rk4}
bodies: [{name: a, mass: m, position: [1.1, 0, 0]}]
forces: [{type: spring, a: a, point_b: [0, 0, 0], stiffness: k, damping: c, rest_length: 1}]
stop_when: t > 0.05
"""
SLIDE = """params: {mu: 0.5}
world: {dt: 0.02}
bodies:
- {name: floor, shape: {type: plane}, friction: mu}
- {name: a, mass: 1, shape: {type: box, size: [0.4, 0.1, 0.4]}, friction: mu,
   position: [0, 0.05, 0], velocity: [2, 0, 0]}
"""
DROP = """params: {e: 0.5}
world: {dt: 0.02}
bodies:
- {name: floor, shape: {type: plane}, restitution: e}
- {name: a, mass: 1, shape: {type: sphere, radius: 0.1}, restitution: e, position: [0, 1.1, 0]}
"""
X = ("--observe", "a.position.x=x")
K_AND_C = ("--free", "k=30", "--free", "c=0.2")


def swing(t, k=40, c=0.5):
    omega = math.sqrt(k - c * c / 4)
    return 1 + 0.1 * math.exp(-c * t / 2) * (math.cos(omega * t)
                                             + c / (2 * omega) * math.sin(omega * t))


def slide(t, mu=0.3):
    t = min(t, 2 / (mu * G))
    return 2 * t - mu * G * t * t / 2


def bounce(t, e=0.8):
    speed = math.sqrt(2 * G)
    t += speed / G
    while t > 2 * speed / G:
        t -= 2 * speed / G
        speed *= e
    return 0.1 + speed * t - G * t * t / 2


def rate(law):
    return lambda t: (law(t + 1e-7) - law(t - 1e-7)) / 2e-7


class FitTest(CommandTest):
    def measure(self, scene, end, columns, seed=1, count=40):
        """Each column is a name, with its law and its noise. The times are unsorted."""
        self.write("s.yaml", scene)
        rng = random.Random(seed)
        rows = [[t] + [law(t) + rng.gauss(0, noise) for law, noise in columns.values()]
                for t in [rng.uniform(0, end) for _ in range(count)]]
        self.write("d.csv", "".join(",".join(map(str, row)) + "\n"
                                    for row in [["time", *columns], *rows]))
        return rows

    def fit(self, *words, **options):
        self.last = self.report("fit", "s.yaml", "d.csv", *words, **options)
        return self.last["parameters"]

    def assert_near(self, found, truth):
        self.assertLess(abs(found["value"] - truth), 4 * found["sd"], found)


class Calibration(FitTest):
    def calibrate(self, scene, end, columns, words, truths):
        """The errors over their sds are standard normal: bounds are 3.5 sigma of the estimates."""
        scores = {name: [] for name in truths}
        for seed in range(TRIALS):
            self.measure(scene, end, columns, seed)
            found = self.fit(*words, "-j1")
            for name, truth in truths.items():
                scores[name].append((found[name]["value"] - truth) / found[name]["sd"])
        for name, z in scores.items():
            rms = math.sqrt(statistics.fmean(x * x for x in z))
            print(f"{name}: mean {statistics.fmean(z):.2f}, rms {rms:.2f},",
                  f"{sum(abs(x) < 1.96 for x in z)} of {TRIALS} within 1.96 sd")
            self.assertLess(abs(statistics.fmean(z)), 3.5 / math.sqrt(TRIALS))
            self.assertLess(abs(math.log(rms)), 3.5 / math.sqrt(2 * TRIALS))

    def test_a_spring_seen_in_two_units(self):
        self.calibrate(OSCILLATOR, 2, {"x": (swing, 0.002), "v": (rate(swing), 0.1)},
                       (*X, "--observe", "a.velocity.x=v", *K_AND_C), {"k": 40, "c": 0.5})

    def test_a_friction_coefficient(self):
        self.calibrate(SLIDE, 0.9, {"x": (slide, 0.005)}, (*X, "--free", "mu"), {"mu": 0.3})

    def test_a_restitution(self):
        self.calibrate(DROP, 1.6, {"y": (bounce, 0.005)},
                       ("--observe", "a.position.y=y", "--free", "e"), {"e": 0.8})

    def test_the_sd_of_a_straight_line_is_the_textbook_one(self):
        rows = self.measure("bodies: [{name: a, mass: 1, velocity: [1, 0, 0]}]", 1,
                            {"x": (lambda t: 3 * t, 0.01)})
        tt = sum(t * t for t, _ in rows)
        slope = sum(t * x for t, x in rows) / tt
        sd = math.sqrt(sum((x - slope * t) ** 2 for t, x in rows) / (len(rows) - 1) / tt)
        found = self.fit(*X, "--free", "bodies.a.velocity.x=0")["bodies.a.velocity.x"]
        self.assertAlmostEqual(found["value"], slope, 7)
        self.assertAlmostEqual(found["sd"] / sd, 1, 6)


class Fits(FitTest):
    def test_values_between_ticks_are_right_next_to_impacts(self):
        self.measure(DROP, 1.6, {"y": (bounce, 0), "v": (rate(bounce), 0)}, count=300)
        found = self.fit("--observe", "a.position.y=y", "--observe", "a.velocity.y=v",
                         "--free", "e=0.7")
        self.assertAlmostEqual(found["e"]["value"], 0.8, 4)
        self.assertLess(max(series["rms"] for series in self.last["residuals"]), 1e-4)

    def test_a_start_that_is_cycles_out_of_phase_finds_the_minimum(self):
        self.measure(OSCILLATOR, 10, {"x": (lambda t: swing(t, 60, 0.1), 0.002)}, count=200)
        self.assert_near(self.fit(*X, *K_AND_C)["k"], 60)

    def test_more_starts_find_what_one_cannot_at_any_number_of_jobs(self):
        self.measure(OSCILLATOR, 1, {"x": (lambda t: swing(t + 4, c=0.2), 0.001)})
        words = (*X, "--time-offset", 4, "--free", "k=20:15:50")
        self.assertLess(self.fit(*words)["k"]["value"], 30)  # a cycle behind
        words += ("--starts", 4)
        self.assert_near(self.fit(*words, "-j1")["k"], 40)
        self.assertEqual(self.last, self.report("fit", "s.yaml", "d.csv", *words, "-j3"))

    def test_mass_and_stiffness_cannot_be_told_apart(self):
        self.measure(OSCILLATOR, 2, {"x": (lambda t: swing(t, c=0), 0.002)})
        found = self.fit(*X, "--set", "c=0", "--free", "k", "--free", "m", "--free", "unused",
                         "--free", "bodies.a.position.x=1.2")
        self.assertEqual(self.last["indistinguishable"], [["k", "m"]])
        self.assertEqual([found[name]["sd"] for name in ("k", "m", "unused")], [None] * 3)
        self.assertFalse(found["unused"]["has_effect"])
        self.assertAlmostEqual(found["k"]["value"] / found["m"]["value"], 40, delta=0.3)
        self.assertEqual((found["m"]["value"], found["unused"]["value"]), (1, 1))
        self.assertIn("only k / m", self.last["notes"][0])
        self.assert_near(found["bodies.a.position.x"], 1.1)

    def test_at_a_bound_the_rest_is_fitted_as_if_it_were_fixed(self):
        for c, free, bound, side in ((0.5, "c=0.2::0.3", 0.3, "upper"),
                                     (-0.1, "c=1:0:", 0, "lower")):
            self.measure(OSCILLATOR, 2, {"x": (lambda t: swing(t, c=c), 0.002)})
            held = self.fit(*X, "--free", "k", "--set", f"c={bound}")["k"]
            found = self.fit(*X, "--free", "k", "--free", free)
            self.assertEqual((found["c"]["value"], found["c"]["at_bound"]), (bound, side))
            self.assertAlmostEqual(found["k"]["value"], held["value"], delta=held["sd"] / 50)

    def test_the_range_of_a_key_is_a_bound(self):
        self.measure(DROP, 1.6, {"y": (lambda t: bounce(t, 1.02), 0.005)})
        found = self.fit("--observe", "a.position.y=y", "--free", "e=0.9")["e"]
        self.assertEqual((found["value"], found["at_bound"]), (1, "upper"))

    def test_the_error_of_a_coarse_step_is_estimated(self):
        self.measure(OSCILLATOR.replace("rk4", "verlet"), 2, {"x": (swing, 1e-5)})
        found = self.fit(*X, *K_AND_C)["k"]
        self.assertAlmostEqual(found["step_shift"] / (40 - found["value"]), 0.75, delta=0.05)
        self.assertIn("Halving dt would move k", self.last["notes"][0])

    def test_a_recording_gives_positions_and_orientations(self):
        self.write("s.yaml", "params: {v: 2, w: 9}\nworld: {duration: 1, dt: 0.01}\n"
                   "bodies: [{name: a, mass: 1, shape: {type: sphere, radius: 1},"
                   " velocity: [v, 0, 0], angular_velocity: [0, 0, w]}]")
        self.call("run", "s.yaml")
        found = self.report("fit", "s.yaml", "s.h5", "--free", "v=1", "--free", "w=5")
        self.assertAlmostEqual(found["parameters"]["v"]["value"], 2, 7)
        self.assertAlmostEqual(found["parameters"]["w"]["value"], 9, 7)

    def test_a_spreadsheet_with_units_and_gaps_reads_as_the_clean_file(self):
        rows = self.measure(OSCILLATOR, 2, {"x": (swing, 0.002)})
        clean = self.fit(*X, *K_AND_C)["k"]
        lines = [f"{t * 1000};{x * 100};ok".replace(".", ",") for t, x in sorted(rows)]
        self.write("d.csv", "\r\n".join(["\ufeffTime (ms);X [cm];note", "5;;", "6;NaN;", *lines]))
        self.assertAlmostEqual(self.fit(*X, *K_AND_C)["k"]["value"], clean["value"], 6)

    def test_a_failed_run_is_reported_and_the_fit_goes_on(self):
        self.measure(OSCILLATOR.replace("mass: m", "mass: m - 1"), 2, {"x": (swing, 0.002)})
        found = self.fit(*X, "--set", "m=2", "--set", "k=40", "--set", "c=0.5",
                         "--free", "m=2.2:0:3", "--starts", 4)
        self.assert_near(found["m"], 2)
        self.assertRegex(self.last["notes"][-1], "runs failed.*with m=.*mass")

    def test_the_picture_replaces_no_input(self):
        self.measure(OSCILLATOR, 2, {"x": (swing, 0.002)})
        data = (self.folder / "d.csv").rename(self.folder / "d.svg").read_text()
        words = ("fit", "s.yaml", "d.svg", *X, "--free", "k=40", "--force", "--plot")
        if "built without" in self.call(*words, "d.svg", status=2).stderr:
            self.skipTest("no cairo")
        self.assertEqual((self.folder / "d.svg").read_text(), data)
        self.call(*words, "fit.svg")
        self.assertIn("<svg", (self.folder / "fit.svg").read_text())

    def test_bad_input_is_named(self):
        self.write("s.yaml", OSCILLATOR)
        good = "time,x\n0,1.1\n1,1\n2,1\n"
        for data, words, message in (
                (good, (*X, "--free", "kk=1"), '"kk" is no param'),
                (good, (*X, "--free", "bodies.a.mas=1"), '"mass"'),
                (good, (*X, "--free", "k=1:2:3"), "outside the bounds"),
                (good, (*X, "--free", "k", "--free", "params.k=1"), "the same thing"),
                (good, (*X, "--free", "world.seed=1"), "whole number"),
                (good, X, "--free"),
                (good, ("--free", "k"), "--observe"),
                (good, ("--observe", "a.position=x", "--free", "k"), "vector"),
                (good, ("--observe", "a.speed=v", "--free", "k"), 'no column "v"'),
                (good, ("--observe", "sqrt(-k)=x", "--free", "k"), "not finite"),
                (good + "3,oops\n", (*X, "--free", "k"), "d.csv:5:3"),
                (good + ",1\n", (*X, "--free", "k"), "no time"),
                (good + "-1,1\n", (*X, "--free", "k"), "--time-offset"),
                ("time,x (kg)\n0,1\n", (*X, "--free", "k"), "no known unit"),
                ("time,x\n0,1\n", (*X, "--free", "k"), "needs more")):
            with self.subTest(words=words, data=data):
                self.write("d.csv", data)
                self.assertIn(message, self.call("fit", "s.yaml", "d.csv", *words, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
