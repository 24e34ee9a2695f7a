"""converge: bounds that hold, plain verdicts, and the same bytes from any jobs, ranks or kills."""

import json
import math
import re
import shutil
import signal
import subprocess
import time
import unittest

from support import MPIRUN, PROGRAM, ROOT, CommandTest

OSCILLATOR = """\
params: {omega: 2*pi}
world: {gravity: [0, 0, 0], dt: 0.01, ticks: 130}
bodies: [{name: bob, mass: 1, position: [1, 0, 0]}]
forces: [{type: spring, a: bob, point_b: [0, 0, 0], stiffness: omega^2, rest_length: 0}]
metrics: {x: bob.position.x}
"""
DROP = """\
params: {height: 1}
world: {dt: 0.01, duration: 0.9, dimensions: 2}
bodies:
  - {name: ground, shape: {type: plane}}
  - {name: ball, restitution: 0.7, shape: {type: sphere, radius: 0.1}, position: [0, height + 0.1]}
metrics:
  hit: {value: t, when: "touching(ball, ground)"}
  twice: 2*hit
  fastest: {value: ball.speed, over: max}
  rebound: {value: ball.position.y - 0.1, over: max, from: 0.5}
"""
LORENZ = """\
world: {dt: 0.02, duration: 25}
states:
  x: {initial: 1, rate: 10*(y - x)}
  y: {initial: 1, rate: x*(28 - z) - y}
  z: {initial: 1, rate: x*y - 8/3*z}
metrics: {last: x, early: {value: x, at: 1}}
"""


def is_quick_and_ideal(scene):
    """Soft bodies and unions of shapes are approximations that no step refines."""
    bodies = scene.get("bodies", [])
    return (len(bodies) * scene["world"]["ticks"] <= 2500
            and not scene.get("soft_bodies")
            and all(len(body.get("shapes", [])) <= 1 for body in bodies))


def states_the_limit(entry):
    """A formula gives a few digits or nearly all; between those, a decimal was rounded by hand."""
    if "equals" not in entry or re.search(r"\b(dt|tick)\b", str(entry["value"])):
        return False
    digits = f"{abs(entry['equals']):.14e}".split("e")[0].replace(".", "").rstrip("0")
    return not 5 <= len(digits) <= 12


def sets(**metrics):
    return [word for name, text in metrics.items() for word in ("--set", f"metrics.{name}={text}")]


class ConvergeTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("bob.yaml", OSCILLATOR)
        self.write("drop.yaml", DROP)
        self.write("lorenz.yaml", LORENZ)

    def study(self, *words):
        result = subprocess.run([PROGRAM, "converge", *map(str, words), "--json"], cwd=self.folder,
                                text=True, capture_output=True, check=False)
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode, 0 if report["converged"] else 1, result.stderr)
        return report

    def assert_bounds(self, metric, truth):
        self.assertTrue(metric["converged"], metric)
        self.assertLessEqual(abs(metric["value"] - truth), metric["error"], metric)


class Bounds(ConvergeTest):
    def assert_mostly_bounded(self, pairs, least):
        missed = [(metric, truth) for metric, truth in pairs
                  if not all(abs(value - truth) <= (metric["error"] or 0) for value in
                             (metric["value"] if isinstance(metric["value"], list)
                              else [metric["value"]]))]
        self.assertGreaterEqual(sum(metric["behaviour"] != "exact" for metric, _ in pairs), least)
        self.assertLessEqual(len(missed), 0.05 * len(pairs), missed)

    def test_the_true_error_is_within_the_bound_over_the_closed_form_cases(self):
        pairs = []
        for path in sorted(ROOT.glob("tests/cases/*/*.yaml")):
            if "equals" not in path.read_text():
                continue
            scene = json.loads(self.call("check", "--resolved", path).stdout)
            wanted = list(filter(states_the_limit, scene.pop("expect")))
            if not wanted or not is_quick_and_ideal(scene):
                continue
            scene["metrics"] = {
                f"m{i}": {key: entry[key] for key in entry.keys() - {"equals", "within"}}
                for i, entry in enumerate(wanted)}
            self.write("case.json", json.dumps(scene))
            metrics = self.study("case.json", "--levels", 4)["metrics"]
            pairs += [(metrics[f"m{i}"], entry["equals"]) for i, entry in enumerate(wanted)]
        self.assert_mostly_bounded(pairs, 10)

    def test_and_over_impacts_that_fall_anywhere_in_a_tick(self):
        pairs = []
        for height in (0.6 + 0.031 * i for i in range(20)):
            metrics = self.study("drop.yaml", "--set", f"height={height}", "--within", 0.01,
                                 "--set", "metrics.rebound.from=sqrt(2*height/9.81) + 0.05")
            fall = math.sqrt(2 * height / 9.81)
            truths = {"hit": fall, "twice": 2 * fall, "fastest": 9.81 * fall,
                      "rebound": 0.49 * height}
            pairs += [(metrics["metrics"][name], truth) for name, truth in truths.items()]
        self.assert_mostly_bounded(pairs, 70)

    def test_each_integrator_shows_its_order_and_extrapolation_gains(self):
        truth = math.cos(2.6 * math.pi)
        for name, order in {"verlet": 2, "symplectic_euler": 1, "explicit_euler": 1,
                            "implicit_euler": 1, "rk4": 4, "symplectic4": 4}.items():
            with self.subTest(name):
                x = self.study("bob.yaml", "--set", f"world.integrator={name}")["metrics"]["x"]
                self.assert_bounds(x, truth)
                self.assertAlmostEqual(x["order"], order, delta=0.15)
                self.assertLess(abs(x["value"] - truth), abs(x["levels"][-1] - truth) / 5)

    def test_the_largest_dt_suffices_and_twice_it_does_not(self):
        truth = math.cos(2.56 * math.pi)
        for within in (0.1, 1e-5):
            report = self.study("bob.yaml", "--ticks", 128, "--within", within)
            errors = [abs(self.report("run", "bob.yaml", "-o", "/dev/null", "--dt", dt,
                                      "--duration", 1.28)["metrics"]["x"] / truth - 1)
                      for dt in (report["dt"], 2 * report["dt"])]
            self.assertTrue(errors[0] <= within < errors[1], errors)


class Kinds(ConvergeTest):
    def test_the_end_and_the_sampling_times_stay_where_the_scenes_ticks_put_them(self):
        report = self.study("bob.yaml", *sets(once="{value: bob.position.x, at: 0.123}",
                                              path="{value: bob.position.x, every: 0.333}"))
        self.assertEqual({level["time"] for level in report["levels"]}, {1.3})
        once, path = report["metrics"]["once"], report["metrics"]["path"]
        self.assertEqual(once["time"], 0.12)
        self.assert_bounds(once, math.cos(2 * math.pi * 0.12))
        for value, moment in zip(path["value"], (0, 0.33, 0.67, 1), strict=True):
            self.assert_bounds({**path, "value": value}, math.cos(2 * math.pi * moment))

    def test_zeros_and_constants_converge(self):
        metrics = self.study("bob.yaml", "--ticks", 25, *sets(
            flat="bob.position.y", residual="energy.residual", mass="bob.mass"))["metrics"]
        for name, truth in {"x": 0, "flat": 0, "residual": 0, "mass": 1}.items():
            self.assert_bounds(metrics[name], truth)
        self.assertEqual((metrics["mass"]["behaviour"], metrics["mass"]["order"]), ("exact", None))

    def test_the_bound_covers_the_rounding_of_terms_that_cancel(self):
        metrics = self.study("bob.yaml", *sets(
            small="0.1*bob.mass + 0.2*bob.mass - 0.3*bob.mass",
            large="abs(1e9*(0.1*bob.mass + 0.2 - 0.3))/3"))["metrics"]
        for name, size in {"small": 1, "large": 1e9}.items():
            self.assertNotEqual(metrics[name]["value"], 0)
            self.assert_bounds(metrics[name], 0)
            self.assertLess(metrics[name]["error"], 1e-14 * size)

    def test_a_small_scene_is_held_to_its_own_size(self):
        x = self.study("bob.yaml", "--set", "bodies.bob.position.x=1e-12", "--within", 1e-6)
        self.assert_bounds(x["metrics"]["x"], 1e-12 * math.cos(2.6 * math.pi))
        self.assertLess(x["metrics"]["x"]["error"], 1e-18)

    def test_values_at_each_crossing(self):
        times = self.study("bob.yaml", *sets(times="{value: t, each: bob.position.x < 0}"))
        times = times["metrics"]["times"]
        for value, truth in zip(times["value"], (0.25, 1.25), strict=True):
            self.assert_bounds({**times, "value": value}, truth)

    def test_what_has_no_limit_gets_no_bound(self):
        for words, name, behaviour in [
                (sets(m="tick"), "m", "growing"),
                (sets(m="{value: t, when: t > 9}"), "m", "unmeasured"),
                (["--set", "omega=1e5"], "x", "incomplete"),
                (["--set", "omega=2000", "--set", "world.integrator=implicit_euler"], "x",
                 "unresolved")]:
            metric = self.study("bob.yaml", "--levels", 4, *words)["metrics"][name]
            self.assertEqual((metric["behaviour"], metric["converged"], metric["error"]),
                             (behaviour, False, None))

    def test_a_step_that_is_unstable_at_first_is_refined_past_that(self):
        report = self.study("bob.yaml", "--set", "omega=300", "--ticks", 10, "--within", 0.01)
        self.assert_bounds(report["metrics"]["x"], math.cos(30))

    def test_chaos_does_not_converge_and_finer_runs_agree_for_longer(self):
        coarse, fine = (self.study("lorenz.yaml", "--levels", n) for n in (4, 6))
        self.assertEqual((len(fine["levels"]) >= 6, fine["budget_spent"]), (True, True))
        self.assertEqual([metric["converged"] for metric in fine["metrics"].values()],
                         [False, True])
        self.assertTrue(0 < coarse["agree_until"] < fine["agree_until"] < 25)
        text = self.call("converge", "lorenz.yaml", "--levels", 4, "-q", status=1).stdout
        self.assertRegex(text, r"last does not converge(.|\n)*agree until t = (.|\n)*chaotic")

    def test_bad_input(self):
        self.write("bare.yaml", "bodies: [{mass: 1}]")
        for words, message in [(["bare.yaml"], "no `metrics`"),
                               (["bob.yaml", "--within", 0], "positive"),
                               (["bob.yaml", "--within", 5], "below 1"),
                               (["bob.yaml", "--levels", 3], "from 4 to 20")]:
            self.assertIn(message, self.call("converge", *words, status=2).stderr)


class Machinery(ConvergeTest):
    WORDS = ("converge", "drop.yaml", "--json")

    def test_any_number_of_jobs_and_standard_input_give_the_same_bytes_and_leave_no_file(self):
        before = self.files()
        texts = {self.call(*self.WORDS, "--jobs", jobs).stdout for jobs in (1, 3)}
        texts.add(self.call("converge", "-", "--json", input=DROP).stdout)
        self.assertEqual((len(texts), self.files()), (1, before))

    def test_ranks_give_the_same_bytes(self):
        if not shutil.which("mpirun"):
            self.skipTest("no mpirun")
        result = subprocess.run([*MPIRUN, "-n", "3", PROGRAM, *self.WORDS, "--mpi"], text=True,
                                cwd=self.folder, capture_output=True, check=False)
        if "built without" in result.stderr:
            self.skipTest(result.stderr)
        self.assertEqual((result.returncode, result.stdout), (0, self.call(*self.WORDS).stdout))

    def test_an_interrupted_study_replays_its_runs_up_to_a_torn_one(self):
        words = ("converge", "bob.yaml", "--json", *sets(endless="tick"))
        with subprocess.Popen([PROGRAM, *words, "--levels", "20"], cwd=self.folder, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            while process.poll() is None and not any(path.stat().st_size > 30000
                                                     for path in self.folder.glob("*.part")):
                time.sleep(0.002)
            process.send_signal(signal.SIGTERM)
            runs = json.loads(process.communicate()[0])["runs"]
        self.assertEqual(process.returncode, 128 + signal.SIGTERM)
        part, = self.folder.glob("bob.converge-*.part")
        part.write_bytes(part.read_bytes()[:-9])
        resumed = self.call(*words, "--levels", 6, status=1)
        self.assertIn(f"resuming with the {runs - 1} runs", resumed.stderr)
        self.assertFalse(part.exists())
        self.assertEqual(resumed.stdout, self.call(*words, "--levels", 6, status=1).stdout)


if __name__ == "__main__":
    unittest.main()
