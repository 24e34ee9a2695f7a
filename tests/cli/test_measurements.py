"""`each`, metrics of metrics, contact_force and the other quantities that studies need."""

import csv
import io
import json
import math
import os
import re
import subprocess
import sys
import unittest

import h5py
import numpy as np
from support import MODULE_FOLDER, ROOT, CommandTest, needs_plain_library

G = 9.81
FLOOR = {"name": "floor", "type": "static", "shape": "plane"}
TOUCH = "touching(ball, floor)"
SPHERE = {"type": "sphere", "radius": 0.1}
CUBE = {"type": "box", "size": [0.2, 0.2, 0.2]}


def bouncing(metrics, e=0.8, height=1, **world):
    return {"world": {"duration": 3, "dt": 0.01, **world}, "metrics": metrics,
            "bodies": [{**FLOOR, "restitution": e},
                       {"name": "ball", "mass": 2, "shape": SPHERE, "restitution": e,
                        "position": [0, 0.1 + height, 0]}]}


def bounces(e, height, end):
    """The times of the impacts, and the speeds before them."""
    times, speeds = [math.sqrt(2 * height / G)], [math.sqrt(2 * G * height)]
    while times[-1] + 2 * e * speeds[-1] / G < end:
        speeds.append(e * speeds[-1])
        times.append(times[-1] + 2 * speeds[-1] / G)
    return np.array(times), np.array(speeds)


def oscillator(metrics, **world):
    """x = cos 2t"""
    return {"world": {"gravity": [0, 0, 0], "duration": 10, **world}, "metrics": metrics,
            "bodies": [{"name": "a", "mass": 1, "position": [1, 0, 0]}],
            "forces": [{"type": "custom", "force": ["-4*it.position.x", 0, 0]}]}


class Measuring(CommandTest):
    def run_scene(self, scene, *words, **options):
        self.write("s.json", json.dumps(scene))
        return self.report("run", "s.json", "-o", "s.h5", *words, **options)

    def metrics(self, scene, *words):
        return self.run_scene(scene, *words)["metrics"]

    def refusal(self, scene):
        self.write("s.json", json.dumps(scene))
        return self.call("check", "s.json", status=2).stderr

    def close(self, got, wanted, within):
        self.assertEqual(np.shape(got), np.shape(wanted), got)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=within)


class Each(Measuring):
    def test_impacts_have_their_times_and_both_velocities(self):
        times, speeds = bounces(0.8, 1, 3)
        metrics = {"t0": {"value": "t", "each": TOUCH},
                   "before": {"value": "ball.velocity.y", "each": TOUCH},
                   "after": {"value": "ball.velocity.y", "each": f"not {TOUCH}"},
                   "turned": {"value": "ball.velocity.y", "each": "ball.velocity.y > 0"},
                   "apex": {"value": "ball.position.y - 0.1", "each": "ball.velocity.y < 0",
                            "from": 0.1},
                   "joules": {"value": "energy.total", "each": TOUCH}}
        for world in [{}, {"dt": 0.05}, {"integrator": "adaptive"}, {"integrator": "rk4"},
                      {"solver": {"substeps": 3}}]:
            with self.subTest(world):
                got = self.metrics(bouncing(metrics, **world))
                self.close(got["t0"], times, 1e-5)
                self.close(got["before"], -speeds, 1e-4)
                self.close(got["after"], 0.8 * speeds, 1e-4)
                self.close(got["turned"], 0.8 * speeds, 1e-4)
                self.close(got["apex"][:4], 0.64 ** np.arange(1, 5), 1e-5)
                self.close(got["joules"], speeds ** 2 + 0.2 * G, 1e-3)

    def test_several_bounces_in_one_tick_are_each_taken(self):
        scene = bouncing({"n": {"value": "t", "each": TOUCH}}, e=1, height=0.05, dt=0.1,
                         duration=0.3, gravity=[0, 0, 0])
        scene["bodies"][1]["velocity"] = [0, -7, 0]
        scene["bodies"].append({"name": "lid", "type": "static", "restitution": 1,
                                "position": [0, 0.8, 0],
                                "shape": {"type": "box", "size": [1, 1, 1]}})
        self.close(self.metrics(scene)["n"], (0.05 + 0.2 * np.arange(11)) / 7, 1e-5)

    def test_a_tick_that_ends_beside_an_impact_does_not_count_it_twice(self):
        for e in [0, 0.5]:
            for lead in [-1e-6, 0, 1e-6]:
                got = self.metrics(bouncing({"v": {"value": "ball.velocity.y", "each": TOUCH}}, e,
                                            G * (0.4 + lead) ** 2 / 2, duration=0.6))
                self.close(got["v"], [-0.4 * G], 1e-3)

    def test_what_rounding_leaves_of_a_speed_makes_no_impact(self):
        balls = {"name": "b{i}", "repeat": {"i": 4}, "mass": 1, "restitution": 1, "friction": 0,
                 "shape": SPHERE, "position": ["if(i == 0, -0.33, 0.2*i)", 0, 0],
                 "velocity": ["i == 0", 0, 0]}
        metrics = {f"m{i}": {"value": f"b{i}.speed", "each": f"touching(b{i}, b{i + 1})"}
                   for i in range(3)}
        got = self.metrics({"world": {"gravity": [0, 0, 0], "duration": 1, "dt": 0.1},
                            "bodies": [balls], "metrics": metrics})
        self.close(list(got.values()), [[1]] * 3, 1e-9)

    def test_crossings_are_located_to_the_methods_order(self):
        metrics = {"t0": {"value": "t", "each": "a.position.x < 0.5"},
                   "v": {"value": "a.velocity.x", "each": "a.position.x < 0.5"}}
        times = math.pi / 6 + math.pi * np.arange(4)
        for integrator, dt, within in [("verlet", 0.01, 3e-4), ("rk4", 0.01, 3e-8),
                                       ("symplectic4", 0.01, 3e-8), ("adaptive", 5, 1e-8)]:
            with self.subTest(integrator):
                got = self.metrics(oscillator(metrics, integrator=integrator, dt=dt))
                self.close(got["t0"], times, within)
                self.close(got["v"], [-math.sqrt(3)] * 4, within)

    def test_a_section_that_falls_on_ticks_has_one_point_a_period(self):
        metrics = {"t0": {"value": "t", "each": "sin(2*pi*t) > 0", "from": 2, "to": 8.5}}
        for integrator in ["verlet", "adaptive"]:
            got = self.metrics(oscillator(metrics, integrator=integrator, dt=0.1))
            self.close(got["t0"], np.arange(2, 9), 1e-12)

    def test_over_reduces_the_values_within_the_window(self):
        times, speeds = bounces(0.8, 1, 3)
        kept = speeds[(times > 1) & (times < 2.5)]
        each = {"value": "ball.speed", "each": TOUCH, "from": 1, "to": 2.5}
        metrics = {over: {**each, "over": over} for over in ["min", "max", "mean", "count"]}
        metrics["never"] = {"each": "t > 9", "over": "count"}
        got = self.metrics(bouncing({**metrics, "none": {"value": "t", "each": "t > 9"}}))
        self.assertEqual(got.pop("none"), [])
        self.close(list(got.values()), [kept.min(), kept.max(), kept.mean(), len(kept), 0], 1e-4)
        self.assertEqual(self.report("info", "s.h5")["metrics"]["none"], [])

    def test_measuring_leaves_the_run_as_it_was(self):
        plain = self.run_scene(bouncing({}))
        measured = self.run_scene(bouncing({"j": {"value": "energy.total", "each": TOUCH}}))
        self.assertEqual(plain["state_hash"], measured["state_hash"])

    def test_every_value_must_meet_an_expectation(self):
        scene = bouncing({})
        scene["expect"] = [{"value": "ball.speed", "each": TOUCH, "below": 4.5},
                           {"value": "ball.speed", "each": TOUCH, "below": 4},
                           {"value": "t", "each": "t > 9", "above": 0},
                           {"each": TOUCH, "over": "count", "equals": len(bounces(0.8, 1, 3)[0])}]
        judged = self.run_scene(scene, status=1)["expectations"]
        self.assertEqual([one["passed"] for one in judged], [True, False, False, True])

    def test_the_series_is_stored_and_held_to_a_baseline(self):
        scene = bouncing({"v": {"value": "ball.speed", "each": TOUCH}})
        whole = self.metrics(scene)["v"]
        with h5py.File(self.folder / "s.h5") as file:
            self.assertEqual(list(file["metrics/v"]), whole)
            self.close(file["metrics/v.time"][:], bounces(0.8, 1, 3)[0], 1e-5)
        self.call("test", "s.json", "--update")
        self.call("test", "s.json")
        scene["metrics"]["v"]["to"] = 2
        self.write("s.json", json.dumps(scene))
        self.assertIn("number of samples", self.call("test", "s.json", status=1).stdout)

    @needs_plain_library
    def test_a_snapshot_holds_the_series_and_the_contacts(self):
        self.write("s.json", json.dumps(bouncing(
            {"v": {"value": "ball.speed", "each": TOUCH}, "n": {"each": TOUCH, "over": "count"},
             "load": "contact_force(ball, floor).y"}, e=0.4, duration=2)))
        whole = self.report("run", "s.json")["metrics"]
        script = """
import json, ohaosim
world = ohaosim.World("s.json")
for _ in range(8):
    world.step(25)
    world = world.copy()
print(json.dumps([list(world.metrics["v"]), world.evaluate("n"), world.evaluate("load")]))
"""
        printed = subprocess.run([sys.executable, "-B", "-c", script], cwd=self.folder, check=True,
                                 env={**os.environ, "PYTHONPATH": MODULE_FOLDER},
                                 stdout=subprocess.PIPE).stdout
        self.assertEqual(json.loads(printed), list(whole.values()))
        self.close(whole["load"], 2 * G, 1e-6)

    def test_a_sweep_pads_the_series_and_reports_one_that_is_cut(self):
        self.write("s.json", json.dumps(bouncing(
            {"v": {"value": "ball.speed", "each": TOUCH, "max_values": 3}})))
        self.call("sweep", "s.json", "--vary", "world.duration=1,2,3", "-o", "t.h5", status=1)
        speeds = bounces(0.8, 1, 3)[1][:3]
        with h5py.File(self.folder / "t.h5") as file:
            self.close(file["metrics/v"][:], [[speeds[0], np.nan, np.nan], speeds, speeds], 1e-4)
            self.assertEqual(list(file["status"]), [0, 0, 1])
            self.assertIn(b"series-cut", file["findings"][2])

    def test_keys_that_contradict_each_other_are_refused(self):
        for metric, words in [({"value": "t", "each": "t > 1", "at": 1}, "only one of"),
                              ({"value": "t", "over": "count"}, 'needs "each"'),
                              ({"each": "t > 1"}, 'needs "value"'),
                              ({"value": "t", "max_values": 3}, 'needs "each"')]:
            self.assertIn(words, self.refusal(bouncing({"m": metric})))


class MetricsOfMetrics(Measuring):
    METRICS = {"e": "sqrt(second/first)", "first": {"value": "ball.position.y - 0.1", "at": 0},
               "second": {"value": "ball.position.y - 0.1", "over": "max", "from": 0.5},
               "fall": {"value": "t - start", "when": "ball.position.y < 0.6"},
               "start": {"value": "t", "at": 0.1}}

    def test_they_are_used_in_any_order_and_in_expectations_and_exports(self):
        scene = {**bouncing(self.METRICS, dt=0.001),
                 "expect": [{"value": "e", "equals": 0.8, "within": 1e-5}]}
        got = self.metrics(scene)
        self.close(got["fall"], math.sqrt(1 / G) - 0.1, 1e-5)
        self.call("export", "s.h5", "--value", "2*e", "-o", "e.csv")
        self.close(float((self.folder / "e.csv").read_text().split(",")[-1]), 1.6, 1e-4)

    def test_an_audit_takes_them_or_says_why_not(self):
        self.run_scene(bouncing({**self.METRICS, "n": {"each": TOUCH, "over": "count"},
                                 "twice": "2*n", "load": "contact_force(ball, floor).y"}))
        report = self.report("audit", "s.json", "s.h5")
        self.close(report["metrics"]["e"], 0.8, 1e-3)
        self.assertEqual(set(report["skipped_metrics"]), {"n", "twice", "load"})

    def test_converge_refines_them_and_series_of_impacts(self):
        self.write("s.json", json.dumps(bouncing({**self.METRICS, "v": {"value": "ball.speed",
                                                                        "each": TOUCH}})))
        got = self.report("converge", "s.json")["metrics"]
        self.close(got["e"]["value"], 0.8, 1e-3)
        self.close(got["v"]["value"], bounces(0.8, 1, 3)[1], 1e-3)

    def test_a_name_keeps_any_other_meaning(self):
        scene = {**bouncing({"h": "2*h", "ball": "ball.mass", "energy": "energy.kinetic*0 + 1",
                             "sum": "h + ball + energy"}), "params": {"h": 10}}
        self.assertEqual(self.metrics(scene), {"h": 20, "ball": 2, "energy": 1, "sum": 13})

    def test_what_could_have_no_value_is_refused(self):
        for metrics, words in [({"a": "b", "b": "c", "c": "a + 1"}, "depends on itself"),
                               ({"a": "a"}, "depends on itself"),
                               ({"a": {"value": "t", "every": 1}, "b": "a"}, "is a series"),
                               ({"a": "t", "b": {"value": "a", "at": 1}}, "only at the end")]:
            self.assertRegex(self.refusal(bouncing(metrics)), r"s.json:1:\d+.*" + words)
        self.assertIn("is a metric", self.refusal({**bouncing({"a": "t"}), "stop_when": "a > 1"}))


class ContactForce(Measuring):
    def stack(self, **world):
        return {"world": {"duration": 1.5, **world}, "output": {"record": ["contacts"]},
                "bodies": [FLOOR] + [{"name": f"b{i}", "tags": "load", "mass": i + 1, "shape": CUBE,
                                      "position": [0, 0.1 + 0.2 * i, 0]} for i in range(3)]}

    def test_a_stack_bears_its_weight_awake_and_asleep(self):
        metrics = {"floor": "contact_force(floor, load).y", "up": "contact_force(load, floor).y",
                   "middle": "contact_force(b1, b0).y", "net": "contact_force(b1, 'b*').y",
                   "inner": "norm(contact_force(load, load))",
                   "sum": "sum_of(load, contact_force(it, floor)).y",
                   "least": {"value": "contact_force(load, floor).y", "over": "min", "from": 0.3},
                   "most": {"value": "contact_force(load, floor).y", "over": "max", "from": 0.3},
                   "sleepers": "count_of(load, it.asleep)"}
        for sleep in [False, True]:
            for substeps in [1, 3]:
                with self.subTest(sleep=sleep, substeps=substeps):
                    got = self.metrics({**self.stack(sleep=sleep, solver={"substeps": substeps}),
                                        "metrics": metrics})
                    self.assertEqual(got.pop("sleepers"), 3 * sleep)
                    self.close(np.array(list(got.values())) / G, [-6, 6, 5, 2, 0, 6, 6, 6], 0.01)

    def test_a_sub_stepped_heap_passes_its_weight_and_momentum_to_the_floor(self):
        grains = {"name": "g{i}_{j}_{k}", "repeat": [{"i": 3}, {"j": 4}, {"k": 3}], "tags": "grain",
                  "mass": 1, "restitution": 0.3, "shape": SPHERE,
                  "position": ["0.2*i + 0.05*j", "0.12 + 0.21*j", "0.2*k + 0.03*j"]}
        metrics = {"load": {"value": "contact_force(floor, grain).y", "over": "mean", "from": 0.01},
                   "missing": f"load*t + momentum.y + 36*{G}*t"}
        got = self.metrics({"world": {"dt": 0.01, "duration": 0.4}, "bodies": [FLOOR, grains],
                            "metrics": metrics})
        self.close(got["missing"], 0, 1e-9)

    def test_a_sleepers_load_is_the_same_whatever_else_is_stepped(self):
        load = {"value": "contact_force(load, floor).y", "from": 0.3}
        scene = {**self.stack(sleep=True, integrator="rk4", duration=1, solver={"substeps": 2}),
                 "metrics": {"least": {**load, "over": "min"}, "most": {**load, "over": "max"}},
                 "soft_bodies": [{"name": "jelly", "mass": 1, "position": [3, 1, 0],
                                  "stiffness": 1e4,
                                  "mesh": {"type": "lattice", "size": [0.2, 0.2, 0.2],
                                           "resolution": [2, 2, 2]}}]}
        scene["bodies"].append({"name": "bird", "mass": 1, "position": [0, 50, 0]})
        self.close(list(self.metrics(scene).values()), [6 * G] * 2, 1e-3)

    def test_it_is_read_from_a_result(self):
        self.run_scene(self.stack(sleep=True))
        self.call("export", "s.h5", "--value", "contact_force(b1, b0).y", "--value", "b0.asleep",
                  "-o", "f.csv")
        rows = list(csv.reader(io.StringIO((self.folder / "f.csv").read_text())))
        self.close([float(cell) for cell in rows[-1][-2:]], [5 * G, 1], 1e-3)

    def test_it_adds_up_to_the_change_of_momentum(self):
        rigid = {"name": "a", "mass": 2, "restitution": 0.6, "position": [0, 0.4, 0],
                 "velocity": [1, 0, 0]}
        soft = {"name": "a", "mass": 2, "position": [0, 0.2, 0], "velocity": [1, 0, 0],
                "stiffness": 3000, "damping": 5,
                "mesh": {"type": "lattice", "size": [0.2, 0.2, 0.2], "resolution": [2, 2, 2]}}
        cases = [({"bodies": [FLOOR], "soft_bodies": [soft]}, {})]
        for shape in [SPHERE, CUBE]:
            for world in [{}, {"solver": {"substeps": 3}}, {"integrator": "rk4"}]:
                cases.append(({"bodies": [{**FLOOR, "restitution": 0.6},
                                          {**rigid, "shape": shape}]}, world))
        metrics = {f"f{axis}": {"value": f"contact_force(a, floor).{axis}", "over": "mean",
                                "from": 0.01} for axis in "xy"}
        metrics.update(x="2*fx - (momentum.x - 2)", y=f"2*fy - (momentum.y + 4*{G})")
        for bodies, world in cases:
            with self.subTest(bodies=bodies, world=world):
                got = self.metrics({**bodies, "metrics": metrics,
                                    "world": {"dt": 0.01, "duration": 2, **world}})
                self.close([got["x"], got["y"]], [0, 0], 1e-6)


class Quantities(Measuring):
    def test_cross_and_radius(self):
        scene = bouncing({"z": "cross([1, 2, 3], [4, 5, 6]).z", "r": "ball.radius",
                          "l": {"value": "cross(ball.position, [3, 0, 0]).z", "at": 0},
                          "pill": "pill.radius", "cube": "cube.radius", "dot": "dot.radius"})
        scene["bodies"] += [
            {"name": "pill", "position": [2, 1, 0],
             "shape": {"type": "capsule", "radius": 0.2, "height": 1}},
            {"name": "cube", "position": [4, 1, 0], "shape": CUBE}, {"name": "dot", "mass": 1}]
        self.close(list(self.metrics(scene, "--ticks", 1).values()),
                   [-3, 0.1, -3.3, 0.2, 0.1 * math.sqrt(3), 0], 1e-12)

    def test_the_ledger_prints_angular_impulse_with_its_sign(self):
        self.write("s.yaml", "world: {duration: 1}\nbodies: [{mass: 1, position: [2, 0, 0]}]")
        self.assertRegex(self.call("run", "s.yaml").stdout, r"gravity .* 0 +0 +-19.62\n")


class VibratingPlate(Measuring):
    def test_the_period_doubles_where_the_closed_form_says(self):
        """Near the onset, each impact's offset from the orbit is a multiple of the last one's, and
        that multiplier passes through -1."""
        page = (ROOT / "docs/study-plate.md").read_text()
        self.write("plate.yaml", re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
        for e in [0.5, 0.6]:
            onset = math.hypot(math.pi * (1 - e) / (1 + e), 2 * (1 + e * e) / (1 + e) ** 2)
            gammas, multipliers = [onset - 0.01, onset + 0.01], []
            for gamma in gammas:
                phases = self.report("run", "plate.yaml", "-o", "/dev/null", "--set", f"e={e}",
                                     "--set", f"Gamma={gamma}", "--set", "nudge=2e-3",
                                     "--set", "settle=12", "--set", "n=400")["metrics"]["phase"]
                steps = np.diff(phases)
                multipliers.append(steps[3] / steps[2])
            self.assertTrue(multipliers[1] < -1 < multipliers[0], multipliers)
            self.close(np.interp(1, np.negative(multipliers), gammas), onset, 0.003)


if __name__ == "__main__":
    unittest.main()
