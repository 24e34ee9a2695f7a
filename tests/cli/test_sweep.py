"""sweep and merge: the rows, and the same table from any jobs, shards, ranks or kills."""

import csv
import json
import math
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest

import h5py
import numpy as np
import xarray

from support import MPIRUN, PROGRAM, ROOT, CommandTest

THROW = """\
params: {speed: 3, wind: [0, 0, 0]}
world: {dt: 1/100, duration: 1}
bodies:
  - {name: ball, mass: 1, velocity: wind, position: [0, 0, "uniform(0, 1)"]}
  - {name: dart, mass: 1, velocity: [speed, 0, 0]}
metrics:
  reach: dart.position.x
  start: {value: ball.position.z, at: 0}
  path: {value: ball.position.x, every: 0.5}
"""
MIXED = ("throw.yaml", "--vary", "speed=0:1:40", "--vary", "world.integrator=verlet,rk4", "--vary",
         "wind=[1,0,0],[2,0,0]", "--vary", "bodies.ball.mass=-1,1", "--set", "sweep.replicates=4",
         "--fail-on", "never")
STUCK = ("throw.yaml", "--vary", "world.dt=0.1,0.25,0.5,1e-11,0.1", "--every=0")


class SweepTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("throw.yaml", THROW)

    def table(self, *words, **options):
        self.call("sweep", *words, "-o", "table.h5", **options)
        file = h5py.File(self.folder / "table.h5")
        self.addCleanup(file.close)
        return file

    def bytes_of(self, name):
        return (self.folder / name).read_bytes()

    def rows_of(self, name):
        with h5py.File(self.folder / name) as file:
            return (file.attrs["digest"], list(file["state_hash"]), list(file["findings"]),
                    self.call("export", name, "-o", "-").stdout)

    def unbroken(self, *words):
        self.call("sweep", *words, "-o", "unbroken.h5", "--jobs", 1)
        return self.bytes_of("unbroken.h5")


class Rows(SweepTest):
    def test_a_grid_is_in_the_order_of_its_keys_and_xarray_reads_it(self):
        file = self.table("throw.yaml", "--vary", "wind=[1,0,0],[2,0,0]", "--vary",
                          "speed=max(1,0),1+1,3", "--csv", "table.csv")
        self.assertEqual(file.attrs["format"], "ohaosim-sweep")
        np.testing.assert_array_equal(file["parameters/speed"], [1, 1, 2, 2, 3, 3])
        np.testing.assert_allclose(file["metrics/reach"], [1, 1, 2, 2, 3, 3])
        for group, name, where, wanted in [("metrics", "path", {"path.time": 0.5}, 1),
                                           ("parameters", "wind", {"xyz": "x"}, 2),
                                           (None, "ticks", {}, 100)]:
            with xarray.open_dataset(file.filename, group=group) as data:
                self.assertAlmostEqual(float(data[name].sel(run=3, **where)), wanted)
        rows = list(csv.DictReader(self.bytes_of("table.csv").decode().splitlines()))
        self.assertEqual(",".join(rows[0]),
                         "run,speed,wind.x,wind.y,wind.z,reach,start,path.0,path.1,path.2,status")
        self.assertEqual([float(row["reach"]) for row in rows], list(file["metrics/reach"]))

    def test_a_log_range_and_a_series_of_varying_length(self):
        file = self.table("throw.yaml", "--vary", "speed=0.001:1000:7:log", "--vary",
                          "world.duration=2,0.5")
        self.assertEqual(list(file["parameters/speed"][::2]), [0.001, 0.01, 0.1, 1, 10, 100, 1000])
        self.assertEqual(file["parameters/world.duration"].attrs["units"], "s")
        np.testing.assert_array_equal(np.isfinite(file["metrics/path"][:2]).sum(axis=1), [5, 2])

    def test_samples_follow_their_distributions(self):
        for method in "random", "latin", "sobol":
            self.write("drawn.yaml", THROW + "sweep: {method: %s, samples: 256, vary: {speed: "
                       "{normal: [5, 2]}, wind.x: {uniform: [1, 3]}}}" % method)
            with self.subTest(method), self.table("drawn.yaml") as file:
                normal = [0.5 + math.erf((x - 5) / 2 / 2**0.5) / 2 for x in file["metrics/reach"]]
                for shares in normal, (file["parameters/wind.x"][:] - 1) / 2:
                    gap = abs(np.sort(shares) - (np.arange(256) + 0.5) / 256).max()
                    # Kolmogorov's bound at 0.1%, or one point in each interval.
                    self.assertLess(gap, 1.95 / 16 if method == "random" else 0.5 / 256)

    def test_any_row_reruns_alone_to_the_same_hash(self):
        self.write("seeds.yaml", THROW + "sweep: {replicates: 2, samples: 3, vary: {speed: "
                   "{uniform: [0, 1]}, world.seed: [10, 20], world.integrator: [verlet, rk4]}}")
        file = self.table("seeds.yaml", "--keep-runs", "kept")
        np.testing.assert_array_equal(file["seed"] - file["parameters/world.seed"][:], [0, 1] * 3)
        for run in range(6):
            wanted = int(file["state_hash"][run])
            self.assertEqual(f"{wanted:016x}", self.hash_of(
                "seeds.yaml", "--set", f"speed={float(file['parameters/speed'][run])}",
                "--set", f"world.seed={file['seed'][run]}",
                "--set", f"world.integrator={file['parameters/world.integrator'].asstr()[run]}"))
            with h5py.File(self.folder / f"kept/run-{run}.h5") as kept:
                self.assertEqual(kept["state_hash"][-1], wanted)

    def test_the_summary_says_how_to_rerun_an_extreme_and_info_repeats_it(self):
        summary = self.report("sweep", *MIXED)
        self.assertEqual((summary["runs"], summary["invalid"]), (1280, 640))
        top = summary["metrics"]["start"]["max"]
        again = self.report("run", "throw.yaml", *(f"--set={item}" for item in top["set"]))
        self.assertEqual(again["metrics"]["start"], top["value"])
        self.assertEqual(self.report("info", summary["output"])["metrics"], summary["metrics"])
        scene = self.call("info", summary["output"], "--scene").stdout
        self.call("sweep", "-", "--fail-on", "never", input=scene)
        self.assertEqual(self.rows_of("stdin.sweep.h5"), self.rows_of(summary["output"]))

    def test_runs_that_diverge_or_are_invalid_are_recorded(self):
        file = self.table("spring.yaml", "--vary", "k=100,1e300,oops,200", status=1)
        self.assertEqual(list(file["status"]), [0, 1, 2, 0])
        self.assertEqual(list(file["stop_reason"].asstr()), ["end", "diverged", "invalid", "end"])
        self.assertIn("oops", json.loads(file["findings"][2])[0]["message"])
        self.assertTrue(math.isnan(file["metrics/longest"][2]))

    def test_a_key_that_is_set_is_not_varied(self):
        self.write("two.yaml", THROW + "sweep: {vary: {speed: [1, 2], wind.x: [1, 2, 3]}}")
        np.testing.assert_allclose(self.table("two.yaml", "--set", "speed=7")["metrics/reach"],
                                   [7, 7, 7])

    def test_a_run_may_name_its_own_file(self):
        for count in 1, 2:
            self.write(f"in/{count}.csv", "m\n" + "1\n" * count)
        self.write("in/rows.yaml", "bodies: [{table: 1.csv, mass: m, velocity: [1, 0, 0]}]\n"
                   "metrics: {total: momentum.x}\n"
                   "sweep: {replicates: 20, vary: {bodies.0.table: [1.csv, 2.csv]}}")
        self.assertEqual(list(self.table("in/rows.yaml")["metrics/total"]), [1] * 20 + [2] * 20)

    def test_bad_plans_are_refused_and_nothing_is_written(self):
        before = self.files()
        for words, message in [
                ("", "nothing to vary"), ("--vary sped=1,2", 'did you mean "speed"'),
                ("--vary bodies.bal.mass=1,2", 'did you mean "ball"'),
                ("--vary speed=1,,2", "1:9: error: a value is missing"),
                ("--vary speed=1:2", "FROM:TO:COUNT"), ("--vary speed=0:2:3:log", "zero"),
                ("--vary speed=1:2:2.5", "whole number"), ("--vary speed=1:2:1", "at least 2"),
                ("--vary speed=1:2:3:lug", 'did you mean "log"'),
                ("--vary speed=1 --vary speed=2", "twice"),
                ("--vary speed=1 --set speed=2", "both set and varied"),
                ("--vary wind=[1,0,0] --set wind.y=2", "both set and varied"),
                ("--vary speed=0:1:1e5 --vary wind.x=0:1:1e5", "limit"),
                ("--vary speed=1 --set sweep.method=latin", "samples"),
                ("--set sweep.vary.speed.uniform=[0,1]", "sweep.samples"),
                ("--vary speed=1 --shard 2/2", "I/N"),
                ("--vary speed=1 --csv throw.yaml", "destroy")]:
            with self.subTest(words):
                self.assertIn(message,
                              self.call("sweep", "throw.yaml", *words.split(), status=2).stderr)
        self.assertEqual(self.files(), before)


class Sharing(SweepTest):
    def test_jobs_and_shards_change_no_byte(self):
        wanted = self.unbroken(*MIXED)
        self.call("sweep", *MIXED, "--jobs", 5)
        self.assertEqual(self.bytes_of("throw.sweep.h5"), wanted)
        for shard in range(3):
            self.call("sweep", *MIXED, "--shard", f"{shard}/3")
        self.call("merge", *(f"throw.shard-{i}-of-3.h5" for i in (2, 0, 1)), "-o", "all.h5")
        self.assertEqual(self.bytes_of("all.h5"), wanted)

    def test_merge_refuses_missing_repeated_and_foreign_shards(self):
        for name, values, shard in [("a", "1,2", "0/3"), ("b", "1,2", "1/3"), ("c", "1,2", "2/3"),
                                    ("other", "1,3", "2/3"), ("half", "1,2", "1/2")]:
            self.call("sweep", "throw.yaml", f"--vary=speed={values}", "--shard", shard, "-o", name)
        for names, message in [("a", "missing: 1-2"), ("a b c b", "twice"),
                               ("a b other", "different sweeps"), ("a half", "one of 2"),
                               ("a throw.yaml", "not an HDF5 file")]:
            self.assertIn(message, self.call("merge", *names.split(), "-o", "all", status=2).stderr)
        self.assertNotIn("all", self.files())
        self.assertEqual(self.report("info", "a")["runs"], 0)
        self.assertEqual(self.report("merge", "a", "b", "c", "-o", "all")["runs"], 2)

    def test_merge_fails_as_the_sweep_would_and_whenever_no_run_is_sound(self):
        for masses, fail_on, status in [("1,2", "error", 0), ("1,-1", "error", 1),
                                        ("1,-1", "never", 0)]:
            self.assertEqual(self.merged("--vary", f"bodies.ball.mass={masses}", "--fail-on",
                                         fail_on), status)
        self.write("throw.yaml", THROW + "expect: [{value: dart.position.x, above: 100}]")
        for fail_on in "error", "never":
            self.assertEqual(self.merged("--vary", "speed=1,2", "--fail-on", fail_on), 1)
            self.assertEqual(self.report("info", "all.h5")["failed"], 2)

    def merged(self, *words):
        for command in [*(("sweep", "throw.yaml", *words, f"--shard={i}/2", "-o", f"{i}.h5")
                          for i in (0, 1)), ("merge", "0.h5", "1.h5", "-o", "all.h5")]:
            result = subprocess.run([PROGRAM, *command], cwd=self.folder, capture_output=True,
                                    check=False)
            self.assertIn(result.returncode, (0, 1), result.stderr)
        return result.returncode


class Files(SweepTest):
    TWO = ("sweep", "throw.yaml", "--vary", "speed=1,2")

    def test_xarray_reads_columns_that_are_named_like_dimensions(self):
        names = ["time", "column", "xyz", "file", "sample", "status", "seed", "parameters"]
        for series in "", ", every: 1":
            self.write("named.yaml", "world: {dt: 1, ticks: 2}\n" + json.dumps(
                {name: 1 for name in [*names, "run"]}).join(["params: ", "\n"]) + "metrics:\n" +
                "".join(f"  {name}: {{value: 2 * run{series}}}\n" for name in names))
            with self.table("named.yaml", "--vary=run=3,4", "--vary=world.gravity=[0,0,1]",
                            *(f"--vary={name}=5" for name in names)) as file:
                metrics, parameters, root = (xarray.load_dataset(file.filename, group=group)
                                             for group in ("metrics", "parameters", None))
            self.assertEqual(list(root["time"]), [2, 2])
            for name in names:
                self.assertEqual(float(metrics[name].sel(run=1).max()), 8)
                self.assertEqual(list(parameters[name.replace("xyz", "params.xyz")]), [5, 5])

    def test_a_flipped_bit_is_named_by_every_reader(self):
        with self.table(*self.TWO[1:]) as file:
            place = file["metrics/reach"].id.get_chunk_info(0).byte_offset
            for name in "run", "status", "state_hash", "parameters/speed", "metrics/path.time":
                self.assertTrue(file[name].fletcher32, name)
        damaged = bytearray(self.bytes_of("table.h5"))
        damaged[place + 3] ^= 4
        (self.folder / "bad.h5").write_bytes(damaged)
        for words in "info", "export -o bad.csv", "plot -o bad.png", "merge -o all.h5":
            self.assertIn("/metrics/reach fails its checksum",
                          self.call(*words.split(), "bad.h5", status=2).stderr)

    def test_only_a_file_of_the_same_kind_is_replaced(self):
        self.call(*self.TWO, "-o", "one.h5", "--csv", "one.csv")
        self.call("run", "throw.yaml", "-o", "run.h5")
        self.write("rows.csv", "time,x\n0,1\n")
        self.write("empty", "")
        for words in self.TWO, ("merge", "one.h5"):
            for option, name in ("-o", "spring.yaml"), ("-o", "run.h5"), ("--csv", "rows.csv"):
                before = self.bytes_of(name)
                output = [option, name] + ["-o", "new.h5"] * (option != "-o")
                self.assertIn("--force", self.call(*words, *output, status=2).stderr)
                self.assertEqual(self.bytes_of(name), before)
                self.call(*words, *output, "--force")
                self.assertNotEqual(self.bytes_of(name), before)
                (self.folder / name).write_bytes(before)
            self.call(*words, "-o", "empty", "--csv", "one.csv")
        self.assertIn("destroy", self.call(*self.TWO, "-o", "throw.yaml", "--force",
                                           status=2).stderr)

    def test_merge_spares_the_scenes_table_though_it_looks_like_its_own(self):
        self.write("rows.csv", "run,m\n0,1\n")
        self.write("rows.yaml", "bodies: [{table: rows.csv, mass: m}]")
        self.call("sweep", "rows.yaml", "--vary", "world.seed=1,2", "-o", "one.h5")
        self.assertIn("an input", self.call("merge", "one.h5", "-o", "all.h5", "--csv", "rows.csv",
                                            status=2).stderr)

    def test_a_default_name_is_kept_for_its_own_scene_file(self):
        self.write("other/throw.yaml", THROW)
        other = ("sweep", "other/throw.yaml", *self.TWO[2:])
        self.call(*self.TWO)
        self.write("throw.yaml", THROW + "description: edited")
        self.call(*self.TWO)
        self.assertIn("another scene", self.call(*other, status=2).stderr)
        self.call(*other, "--force")
        shutil.copy(ROOT / "tests/formats/1/sweep.h5", self.folder / "throw.sweep.h5")
        self.call(*self.TWO)

    def test_a_shorter_series_of_kept_runs_removes_only_a_sweeps_own(self):
        keeping = ("sweep", "throw.yaml", "--ticks=1", "--keep-runs=kept", "--vary")
        self.call(*keeping, "speed=0:1:11")
        self.call(*keeping, "speed=0:1:5")
        self.call("run", "throw.yaml", "-o", "kept/run-7.h5")
        self.write("kept/run-8.h5", "notes")
        shutil.copy(self.folder / "kept/run-4.h5", self.folder / "kept/run-4-best.h5")
        for shard in "0/2", "1/2":
            self.call(*keeping, "speed=1,2", "--shard", shard)
        self.assertEqual(sorted(os.listdir(self.folder / "kept")),
                         ["run-0.h5", "run-1.h5", "run-4-best.h5", "run-7.h5", "run-8.h5"])
        self.assertIn("run-8.h5", self.call(*keeping, "speed=0:1:9", status=2).stderr)
        self.assertEqual(self.bytes_of("kept/run-8.h5"), b"notes")


class Traps(SweepTest):
    def test_a_series_has_times_only_if_all_runs_share_them(self):
        for steps, axis in [("0.01,0.05", "path.time"), ("0.04,0.03", "path.sample")]:
            with self.table("throw.yaml", "--vary", f"world.dt={steps}") as file:
                self.assertIn(axis, file["metrics"])

    def test_the_longest_series_may_be_anywhere_in_a_list(self):
        lengths = ",".join("3" if i == 99 else "0.1" for i in range(150))
        file = self.table("throw.yaml", "--vary", f"world.duration={lengths}")
        self.assertEqual(file["metrics/path"].shape, (150, 7))

    def test_a_key_is_not_undone_by_its_rival(self):
        self.call("sweep", "throw.yaml", "--vary", "world.duration=1,2", "--ticks", 5, status=2)
        self.call("sweep", "throw.yaml", "--vary", "world.duration=1,2", "--vary",
                  "world.ticks=1,2", status=2)

    def test_a_range_through_zero_has_it(self):
        file = self.table("throw.yaml", "--vary", "speed=-0.1:0.3:5")
        self.assertEqual(file["parameters/speed"][1], 0)

    def test_a_word_is_not_taken_for_a_param(self):
        self.write("axes.yaml", "params: {y: 1, z: 2}\nworld: {ticks: 1}")
        self.assertEqual(list(self.table("axes.yaml", "--vary", "world.up=y,z")["status"]), [0, 0])

    def test_no_output_replaces_an_input(self):
        self.call("sweep", "throw.yaml", "--vary", "speed=1,2", "--keep-runs", "k", "-o", "k/t.h5")
        before = self.bytes_of("k/run-1.h5")
        varied = ("sweep", "throw.yaml", "--vary", "initial_state=k/run-0.h5,k/run-1.h5")
        self.write("next.yaml", THROW + "initial_state: k/run-1.h5")
        for words in [(*varied, "-o", "k/run-1.h5"), (*varied, "--keep-runs", "k"),
                      ("test", "next.yaml", "--junit", "k/run-1.h5")]:
            self.assertIn("would destroy", self.call(*words, status=2).stderr)
        self.assertEqual(self.bytes_of("k/run-1.h5"), before)

    def test_an_invalid_run_keeps_no_file_and_tells_its_seed(self):
        self.call("sweep", "throw.yaml", "--vary", "world.seed=1,2,3", "--keep-runs", "k")
        report = self.report("sweep", "throw.yaml", "--vary", "world.seed=1,5.5,3", "--keep-runs",
                             "k", status=1)
        self.assertEqual(report["first_failure"]["set"], ["world.seed=5.5"])
        self.assertFalse((self.folder / "k/run-1.h5").exists())

    def test_run_does_not_resume_over_the_part_of_a_sweep(self):
        self.call("sweep", "throw.yaml", "--vary", "speed=1,2", "-o", "throw.h5.part")
        self.assertIn("a sweep's", self.call("run", "throw.yaml", "--resume", status=2).stderr)


class Stopping(SweepTest):
    PART = "throw.sweep.h5.part"

    def committed(self):
        result = subprocess.run([PROGRAM, "info", self.PART, "--json"], cwd=self.folder,
                                capture_output=True, check=False)
        return json.loads(result.stdout).get("runs", 0)

    def start(self, *words, launcher=()):
        process = subprocess.Popen([*launcher, PROGRAM, "sweep", *words], cwd=self.folder,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def await_rows(self, process, count):
        self.await_that(process, lambda: self.committed() >= count)

    def await_that(self, process, condition):
        give_up = time.monotonic() + 120
        while not condition():
            self.assertIsNone(process.poll())
            if time.monotonic() > give_up:
                process.kill()
                self.fail("the sweep is stuck")

    def start_stuck(self, *words, launcher=()):
        """Starts a sweep whose run 3 does not end."""
        process = self.start(*STUCK, *words, launcher=launcher)
        self.await_rows(process, 3)
        return process

    def resume_stuck(self, *words):
        before = self.call("export", self.PART, "-o", "-").stdout
        process = self.start(*STUCK, *words, "--keep-runs=redone", "--jobs=1")
        self.await_that(process, (self.folder / "redone/run-3.h5.part").exists)
        process.terminate()
        process.wait()
        self.assertEqual(os.listdir(self.folder / "redone"), ["run-3.h5.part"])
        self.assertEqual(self.call("export", self.PART, "-o", "-").stdout, before)


class Resuming(Stopping):
    @unittest.skipUnless(shutil.which("strace"), "needs strace")
    def test_a_kill_at_a_chosen_write_loses_no_committed_row(self):
        words = ("throw.yaml", "--vary", "world.integrator=verlet,rk4,oops", "--fail-on=never",
                 "--checkpoint-every=1")
        wanted = self.unbroken(*words)
        counts = []
        for write in range(1, 1000, 5):
            (self.folder / "throw.sweep.h5").unlink(missing_ok=True)
            status = self.start(*words, launcher=[
                "strace", "-o/dev/null", f"-einject=pwrite64:signal=KILL:when={write}"]).wait()
            if status != -signal.SIGKILL:
                break
            counts.append(self.committed())
            self.call("sweep", *words, "--resume")
            self.assertEqual(self.bytes_of("throw.sweep.h5"), wanted)
        if not counts:
            self.skipTest("strace may not trace here")
        self.assertEqual((counts, set(counts)), (sorted(counts), {0, 1, 2, 3}))

    def test_a_full_disk_is_resumed(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        words = ("throw.yaml", "--vary", "speed=0:1:6000", "--ticks=1")
        self.call("sweep", *words, status=3, preexec_fn=limit)
        self.assertGreater(self.committed(), 0)
        self.call("sweep", *words, "--resume")
        self.assertEqual(self.bytes_of("throw.sweep.h5"), self.unbroken(*words))

    def test_kills_at_many_points_change_no_byte(self):
        began = time.monotonic()
        wanted = self.unbroken(*MIXED, "--checkpoint-every=16")
        seconds = time.monotonic() - began
        for step in range(8):
            process = self.start(*MIXED, "--resume", "--checkpoint-every=16")
            time.sleep(seconds * (step + 1) / 16)
            process.kill()
            self.assertIn(process.wait(), (0, -signal.SIGKILL))
            if "throw.sweep.h5" in self.files():
                self.assertEqual(self.bytes_of("throw.sweep.h5"), wanted)
        self.call("sweep", *MIXED, "--resume")
        self.assertEqual(self.bytes_of("throw.sweep.h5"), wanted)
        self.assertEqual([name for name in self.files() if ".part" in name], [])

    def test_rows_are_committed_unasked_and_not_redone(self):
        process = self.start_stuck()
        process.kill()
        process.wait()
        self.assertIn("3 runs of 5 (unfinished)", self.call("info", self.PART).stdout)
        self.assertIn("--resume", self.call("merge", self.PART, "-o", "all", status=2).stderr)
        self.resume_stuck("--resume")

    def test_a_signal_ends_a_run_midway_and_another_sweep_cannot_resume(self):
        endless = ("throw.yaml", "--vary", "world.dt=0.1,0.2,1e-11", "--checkpoint-every=1")
        for number in signal.SIGINT, signal.SIGTERM:
            (self.folder / self.PART).unlink(missing_ok=True)
            process = self.start(*endless)
            self.await_rows(process, 2)
            process.send_signal(number)
            self.assertEqual(process.wait(), 128 + number)
        for change in "--set=speed=4", "--vary=speed=3", "--shard=0/2", "--fail-on=warning":
            self.assertIn("another sweep", self.call("sweep", *endless, "--resume", change,
                                                     "-o", "throw.sweep.h5", status=2).stderr)
        self.assertEqual(self.committed(), 2)

    def interrupt(self, *words):
        process = self.start_stuck("--checkpoint-every=1", *words)
        process.terminate()
        process.wait()

    def test_a_forgotten_resume_goes_on_to_the_same_bytes(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))
        words = ("throw.yaml", "--vary", "speed=0:1:4000", "--ticks=1")
        self.call("sweep", *words, status=3, preexec_fn=limit)
        rows = self.committed()
        self.assertGreater(rows, 0)
        self.assertIn(f"resuming from run {rows}", self.call("sweep", *words).stderr)
        self.assertEqual(self.bytes_of("throw.sweep.h5"), self.unbroken(*words))

    def test_a_forgotten_resume_redoes_the_runs_whose_files_are_wanted(self):
        self.interrupt()
        process = self.start(*STUCK, "--keep-runs=other")
        self.await_that(process, (self.folder / "other/run-0.h5").exists)

    def test_an_edited_scene_starts_again_unless_that_loses_a_minute(self):
        self.interrupt()
        edited = ("sweep", "throw.yaml", "--vary", "speed=1,2")
        self.assertIn("starting again", self.call(*edited).stderr)
        self.interrupt()
        with h5py.File(self.folder / self.PART, "r+") as part:
            part["work"][()] = 61
        self.resume_stuck("--resume")
        self.assertIn("61 s of work", self.call(*edited, status=2).stderr)
        self.assertEqual(self.committed(), 3)
        self.assertEqual(self.report(*edited, "--force")["runs"], 2)

    def test_the_part_of_another_scene_is_left_alone(self):
        self.interrupt()
        before = self.bytes_of(self.PART)
        self.write("other/throw.yaml", THROW)
        other = ("sweep", "other/throw.yaml", "--vary", "speed=1,2")
        self.assertIn("another scene", self.call(*other, status=2).stderr)
        self.call(*other, "-o", "one.h5")
        self.assertIn("unfinished",
                      self.call("merge", "one.h5", "-o", "throw.sweep.h5", status=2).stderr)
        self.assertEqual(self.bytes_of(self.PART), before)

    def test_a_flipped_bit_in_a_part_is_not_resumed(self):
        self.interrupt()
        with h5py.File(self.folder / self.PART) as part:
            place = part["journal"].id.get_chunk_info(1).byte_offset
        damaged = bytearray(self.bytes_of(self.PART))
        damaged[place + 32] ^= 1
        (self.folder / self.PART).write_bytes(damaged)
        self.assertIn("/journal fails its checksum",
                      self.call("sweep", *STUCK, "--resume", status=2).stderr)

    def test_a_growing_part_is_read_whole_and_gains_no_text_of_variable_length(self):
        process = self.start("throw.yaml", "--vary=speed=0:1:1e8", "--ticks=1", "--jobs=1",
                             "--vary=world.integrator=verlet,oops", "--checkpoint-every=7")
        self.await_rows(process, 1)
        counts = [self.report("info", self.PART) for _ in range(20)]
        self.assertEqual([count["invalid"] for count in counts],
                         [count["runs"] // 2 for count in counts])
        self.await_rows(process, counts[-1]["runs"] + 1)
        process.kill()
        process.wait()
        with h5py.File(self.folder / self.PART, swmr=True) as part:
            self.assertEqual(len(part["findings"]) + len(part["parameters/world.integrator"]), 0)
        self.call("export", self.PART, "-o", "so_far.h5")
        with h5py.File(self.folder / "so_far.h5") as file:
            self.assertEqual((file.attrs["format_version"], len(file["findings"])),
                             (1, self.committed()))


class Ranks(Stopping):
    def setUp(self):
        super().setUp()
        with open(PROGRAM, "rb") as program:
            if not shutil.which("mpirun") or b"built without MPI" in program.read():
                self.skipTest("built without MPI")

    def test_ranks_change_no_byte(self):
        process = self.start(*MIXED, "--mpi", "--jobs=2", launcher=[*MPIRUN, "-n", "3"])
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.bytes_of("throw.sweep.h5"), self.unbroken(*MIXED))

    def test_a_rank_with_another_scene_is_refused(self):
        words = ["sweep", "throw.yaml", "--mpi", "--vary", "world.dt=1e-11,2e-11"]
        process = self.start(*words[1:], "--set=speed=1",
                             launcher=[*MPIRUN, "-n", "1", PROGRAM, *words, ":", "-n", "1"])
        self.assertEqual(process.wait(), 2)

    def test_a_lost_rank_is_resumed(self):
        process = self.start_stuck("--mpi", launcher=[*MPIRUN, "-n", "2"])
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            os.kill(int(children.read().split()[-1]), signal.SIGKILL)
        self.assertNotEqual(process.wait(), 0)
        self.resume_stuck("--resume")


class Studies(SweepTest):
    def test_the_best_angle_is_45_degrees_in_a_vacuum_and_lower_in_air(self):
        words = ("sweep", ROOT / "scenes/launch_angle.yaml", "--vary", "degrees=30:50:21")
        best = self.report(*words, "--set", "air=0")["metrics"]["range"]["max"]
        self.assertEqual(best["set"], ["degrees=45"])
        self.assertAlmostEqual(best["value"], 45**2 / 9.81, delta=1e-3)
        # SciPy's solve_ivp puts the best at 39.25 degrees.
        self.assertEqual(self.report(*words)["metrics"]["range"]["max"]["set"], ["degrees=39"])

    def test_the_pendulum_doubles_its_period(self):
        file = self.table(ROOT / "scenes/bifurcation.yaml", "--vary", "drive=1.06,1.078,1.081")
        # From SciPy's solve_ivp, on the equation at the top of the scene.
        for swing, cycle in zip(file["metrics/swing"], [[-0.2466], [-0.4151, -0.1033],
                                                        [-0.3539, -0.0856, -0.505, -0.1091]]):
            np.testing.assert_allclose(swing, cycle * (32 // len(cycle)), atol=0.005)

    def test_the_loaded_die_favours_six(self):
        file = self.table(ROOT / "scenes/loaded_die.yaml", "--set", "sweep.replicates=100")
        self.assertEqual(set(file["metrics/face"]) - {1, 2, 3, 4, 5, 6}, set())
        # A fair die gives 17, with a standard deviation of 3.7.
        self.assertGreater(sum(file["metrics/six"]), 17 + 2 * 3.7)


if __name__ == "__main__":
    unittest.main()
