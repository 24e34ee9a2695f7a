"""import ohaosim."""

import copy
import json
import locale
import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import unittest
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from support import LIBRARY_IS_PLAIN, MODULE_FOLDER, ROOT, CommandTest, needs_plain_library

if LIBRARY_IS_PLAIN:
    sys.path.insert(0, MODULE_FOLDER)
    import ohaosim

BALL = {"name": "ball", "mass": 2, "shape": {"type": "sphere", "radius": 0.5}}
THROW = {"params": {"v": 3}, "world": {"gravity": [0, -10, 0], "dt": 0.01, "duration": 1},
         "bodies": [{**BALL, "velocity": ["v", 0, 0]}],
         "metrics": {"range": {"value": "ball.position.x"},
                     "height": {"value": "ball.position.y", "every": 0.5}}}
# Enough bodies for a tick to be shared among threads.
CLOUD = {"world": {"gravity": [0, 0, 0]}, "forces": [{"type": "mutual_gravity"}],
         "bodies": [{"mass": 1, "position": ["normal(0, 1)"] * 3, "repeat": {"i": 1500}}]}
INHERITED = []


def step_inherited(ticks):
    twin = INHERITED[0].copy()
    twin.step(ticks)
    return twin


@needs_plain_library
class Worlds(CommandTest):
    def test_it_gives_what_the_program_gives(self):
        report = self.report("run", ROOT / "scenes/spring.yaml", "--set=k=150", "-o", "/dev/null")
        world = ohaosim.World(ROOT / "scenes/spring.yaml", set={"k": np.float32(150)})
        world.step(2000)
        twin = world.copy()
        world.apply_force("a", [4, 0, 0])
        twin.step(3000)
        self.assertEqual((twin.state_hash, twin.stop_reason), (report["state_hash"], "end"))
        self.assertEqual((twin.findings, twin.metrics, twin.expectations),
                         (report["findings"], report["metrics"], report["expectations"]))
        world.step(3000)
        self.assertAlmostEqual(world.evaluate("momentum.x"), 4 * 0.001, 12)
        assert_allclose(world.ledger["external"]["impulse"], [0.004, 0, 0], atol=1e-15)

    def test_arrays_have_a_row_for_each_body_and_cannot_be_written(self):
        world = ohaosim.World(THROW, set={"bodies.ball.angular_velocity": np.array([0, 0, np.pi])})
        world.step(100)
        self.assertEqual((world.bodies, world.tick, world.time), (["ball"], 100, 1))
        assert_allclose(world.position, [[3, -5, 0]])
        assert_allclose(world.velocity, [[3, -10, 0]])
        assert_allclose(world.orientation, [[0, 0, 0, 1]], atol=1e-12)
        assert_allclose(world.angular_velocity, [[0, 0, np.pi]])
        assert_allclose(world.evaluate("v * ball.position"), [9, -15, 0])
        assert_allclose(world.metrics["height"], [0, -1.25, -5])
        with self.assertRaises(ValueError):
            world.position[0, 0] = 1

    def test_a_flat_world_takes_short_vectors(self):
        world = ohaosim.World({"world": {"dimensions": 2, "gravity": [0, 0]},
                               "bodies": [{**BALL, "shape": {"type": "circle", "radius": 1}}]})
        world.set_pose("ball", [1, 2], 0.5)
        world.set_velocity(0, angular=2)
        world.set_key("world.gravity", [0, -8])
        world.apply_torque("ball", 240)
        world.step(240)
        assert_allclose(world.position, [[1, -2, 0]])
        self.assertAlmostEqual(world.evaluate("ball.angle"), 0.5 + 3 - 0.5 / 240, 9)

    def test_contacts_bear_the_weight(self):
        world = ohaosim.World({"bodies": [{**BALL, "position": [0, 0.5, 0]}, {"shape": "plane"}]})
        self.assertEqual(len(ohaosim.World(THROW).contacts), 0)
        world.step(10)
        [contact] = world.contacts
        self.assertEqual((contact["a"], contact["b"]), (0, 1))
        assert_allclose(contact["force"], [0, 2 * 9.81, 0])

    def test_a_bad_scene_raises_the_programs_message(self):
        self.write("bad.yaml", "bodies:\n  - {name: a, mas: 1}\n  - {name: b, mass: -1}\n")
        for path, overrides in (("bad.yaml", {}), ("none.yaml", {}), ("spring.yaml", {"kk": 3})):
            path = str(self.folder / path)
            words = [f"--set={key}={value}" for key, value in overrides.items()]
            wanted = self.call("check", path, *words, status=2).stderr.rstrip("\n")
            for function in (ohaosim.World, ohaosim.run):
                with self.assertRaises(ohaosim.SceneError) as raised:
                    function(path, set=overrides)
                self.assertEqual(str(raised.exception), wanted)
        with self.assertRaisesRegex(ohaosim.SceneError, r"bodies\[0\].mass"):
            ohaosim.World({"bodies": [{"mass": math.nan}]})

    def test_text_stays_text(self):
        for name in ('é: "x" # 1', "a\x85b", "a \u2028 b", "\U0001f3b1\ufffe"):
            world = ohaosim.World(THROW, set={"bodies.0.name": name, "metrics": {}})
            self.assertEqual(world.bodies, [name])

    def test_what_is_not_text_is_refused_by_worlds_and_commands_alike(self):
        for function in (ohaosim.World, ohaosim.run):
            self.assertRaisesRegex(ohaosim.SceneError, "0x80", function, {"description": "\udc80"})
            self.assertRaises(ohaosim.ArgumentError, function, {"description": "\ud800"})
            self.assertRaises(ohaosim.ArgumentError, function, THROW, set={"v\0": 1})
            self.assertRaises(ohaosim.ArgumentError, function, "spring.yaml\0")

    def test_every_real_type_of_numpy_is_a_number(self):
        for kind in (np.uint8, np.float16, np.longdouble):
            world = ohaosim.World({"bodies": [{"mass": kind(1), "position": np.ones(3, kind)}]})
            assert_array_equal(world.position, [[1, 1, 1]])

    def test_deep_copies_and_pickles_have_attributes_of_their_own(self):
        world = ohaosim.World(THROW)
        world.rewards, world.itself = [1], world
        for twin in (copy.deepcopy(world), pickle.loads(pickle.dumps(world))):
            twin.rewards.append(2)
            twin.step()
            self.assertEqual((twin.rewards, world.rewards, world.tick), ([1, 2], [1], 0))
            self.assertIs(twin.itself, twin)

    def test_a_pickle_finds_its_files_from_another_working_directory(self):
        self.write("wedge.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
                                "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
        scene = {"bodies": [{"mass": 1, "shape": {"type": "mesh", "file": "wedge.obj"}}]}
        self.write("wedge.json", json.dumps(scene))
        self.addCleanup(os.chdir, os.getcwd())
        for given in (scene, "wedge.json"):
            os.chdir(self.folder)
            world = ohaosim.World(given)
            world.step(5)
            os.chdir("/")
            self.assertEqual(pickle.loads(pickle.dumps(world)).state_hash, world.state_hash)

    def test_bad_values_raise_and_change_nothing(self):
        world = ohaosim.World(THROW)
        for call in (lambda: world.apply_force("ball", [1, 2]),
                     lambda: world.apply_force("ball", np.zeros((3, 3))),
                     lambda: world.apply_force("ball", [1, math.nan, 0]),
                     lambda: world.apply_force("ball", [1, 1j, 0]),
                     lambda: world.apply_force("ball", None),
                     lambda: world.apply_force("ball\0", [1, 0, 0]),
                     lambda: world.apply_force(-1, [1, 0, 0]),
                     lambda: world.apply_force(2**64, [1, 0, 0]),
                     lambda: world.set_pose("ball", [1, 0, 0], [1, 0, 0]),
                     lambda: world.set_velocity("bal", [1, 0, 0]),
                     lambda: world.set_key("world.gravity", math.inf),
                     lambda: world.evaluate("ball."), lambda: world.restore(b""),
                     lambda: world.step(-1), lambda: ohaosim.World(THROW, threads=2**32)):
            self.assertRaises(ohaosim.ArgumentError, call)
        self.assertRaises(TypeError, world.step, 0.5)
        world.step(100)
        self.assertEqual(world.state_hash, ohaosim.run(THROW).report["state_hash"])

    def test_a_closed_world_raises(self):
        with ohaosim.World(THROW) as world:
            twin = copy.deepcopy(world)
        world.close()
        for call in (world.step, world.copy, world.save, lambda: world.position,
                     lambda: world.ledger, lambda: world.findings, lambda: world.state_hash):
            self.assertRaisesRegex(ohaosim.ArgumentError, "closed", call)
        twin.step()

    def test_a_run_stops_by_its_rule(self):
        world = ohaosim.World({**THROW, "stop_when": "t > 0.495"})
        start = world.save()
        world.step(10**30)
        self.assertEqual((world.tick, world.stop_reason), (50, "stop_when"))
        self.assertRaises(ohaosim.StoppedError, world.step)
        world.restore(start)
        self.assertEqual((world.tick, world.stop_reason), (0, "running"))

    def test_stepping_releases_the_gil(self):
        """With no switch interval to speak of, the other thread runs only if it is let."""
        world, ran, begun = ohaosim.World(CLOUD), [], threading.Event()
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        other = threading.Thread(target=lambda: begun.wait() and ran.append(True))
        other.start()
        begun.set()
        while not ran and world.tick < 2000:
            world.step()
        self.assertTrue(ran)
        other.join()

    def test_threads_that_share_a_world_take_turns(self):
        world = ohaosim.World(THROW)

        def work():
            return [(world.step(), world.ledger) for _ in range(200)]

        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual(world.state_hash, ohaosim.run(THROW, ticks=800).report["state_hash"])

    def test_ctrl_c_ends_a_long_step(self):
        world = ohaosim.World(THROW)
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        self.assertRaises(KeyboardInterrupt, world.step, 10**15)

    def test_a_threaded_world_goes_on_after_fork_and_comes_back_pickled(self):
        world = ohaosim.World(CLOUD, threads=2)
        world.step(2)
        INHERITED[:] = [world]
        with multiprocessing.get_context("fork").Pool(2) as pool:
            twins = pool.map_async(step_inherited, [3, 3]).get(120)
        world.step(3)
        self.assertEqual([twin.state_hash for twin in twins], [world.state_hash] * 2)
        self.assertEqual(pickle.loads(pickle.dumps(world)).tick, 5)

    def test_the_hosts_locale_changes_nothing(self):
        def outcome():
            world = ohaosim.World(ROOT / "scenes/spring.yaml", set={"quirks": ["one_sided_pairs"]})
            world.step(100)
            return world.state_hash, world.findings, world.evaluate("1.5 * k")

        wanted = outcome()
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.folder / "de"], check=True)
        self.addCleanup(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        with mock.patch.dict(os.environ, LOCPATH=str(self.folder)):
            locale.setlocale(locale.LC_ALL, "de")
        self.assertEqual(outcome(), wanted)
        self.assertEqual(locale.localeconv()["decimal_point"], ",")


@needs_plain_library
class Commands(CommandTest):
    def test_run_gives_arrays_and_datasets(self):
        result = ohaosim.run(THROW, set={"v": 4}, every=50)
        self.assertTrue(result.passed)
        assert_allclose(result["bodies/position"][:, 0], [[0, 0, 0], [2, -1.25, 0], [4, -5, 0]])
        self.assertEqual(list(result.metrics), ["height", "range"])
        self.assertAlmostEqual(result.metrics["range"], 4)
        velocity = result.to_xarray("bodies").velocity
        assert_allclose(velocity.sel(time=0.5, body="ball"), [4, -5, 0])
        self.assertEqual(velocity.units, "m/s")

    def test_a_failed_expectation_is_a_result(self):
        result = ohaosim.run({**THROW, "expect": [{"value": "t", "below": 0}]},
                             output=self.folder / "kept.h5")
        self.assertFalse(result.passed)
        self.assertIn("kept.h5", self.files())

    def test_sweep_gives_a_row_for_each_run(self):
        result = ohaosim.sweep(THROW, {"v": np.arange(3), "world.gravity": [[0, -2, 0], (0, -4, 0)],
                                       "world.integrator": ["rk4"], "world.dt": "0.01:0.02:2"})
        self.assertEqual(len(result["run"]), 12)
        assert_allclose(result.metrics["range"], result.parameters["v"], atol=1e-12)
        table = result.to_xarray("metrics")
        assert_allclose(table.height[:, -1], result.parameters["world.gravity"][:, 1] / 2)
        assert_array_equal(table.v, result.parameters["v"])

    def test_audit_names_doubled_gravity(self):
        path = self.folder / "fall.csv"
        path.write_text("step,body,x,y,z\n" +
                        "".join(f"{i},1,{0.03 * i},{-10 * (i / 100)**2},0\n" for i in range(100)))
        report = ohaosim.audit(THROW, path, columns={"time": "step"}, bodies={1: "ball"},
                               time_scale=0.01)
        self.assertIn("double-gravity", [finding["code"] for finding in report["findings"]])


if __name__ == "__main__":
    unittest.main()
