"""What an output may replace, what becomes of unfinished work, and damage to a result."""

import os
import shutil
import signal
import subprocess
import time
import unittest

import h5py
import numpy
import xarray

from support import PROGRAM, ROOT, SPRING, CommandTest

FAULTS = ROOT / "tests/faults"

# Its events, its ray and its hits all append texts, in several blocks.
BUSY = """\
world: {gravity: [0, 0, 0], ticks: 1.0e+6}
bodies:
  - {name: ball, mass: 1, shape: {type: sphere, radius: 0.1}, position: [0.5, 0, 0]}
forces: [{type: custom, force: -400*it.position}]
sensors: [{name: gate, shape: {type: box, size: [0.1, 1, 1]}}]
rays: [{name: eye, origin: [0, 1, 0], direction: [0, -1, 0], length: 2, all_hits: true}]
"""

# Every lock is refused, as on a file system that has none.
NO_LOCKS = """\
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>
int fcntl(int file, int command, ...)
{
    va_list rest;
    va_start(rest, command);
    long argument = va_arg(rest, long);
    va_end(rest);
    if (command != F_OFD_SETLK)
        return (int)syscall(SYS_fcntl, file, command, argument);
    errno = ENOLCK;
    return -1;
}
"""


class OutputTest(CommandTest):
    def bytes_of(self, name):
        return (self.folder / name).read_bytes()

    def refuses(self, kept, *words, cause):
        before = self.bytes_of(kept)
        self.assertIn(cause, self.call(*words, status=2).stderr)
        self.assertEqual(self.bytes_of(kept), before)

    def start(self, *words, ready, **options):
        process = subprocess.Popen([PROGRAM, *words], cwd=self.folder, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        while not os.path.lexists(self.folder / ready):
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        return process


class Replacing(OutputTest):
    def test_a_file_of_another_kind_is_kept(self):
        self.call("run", "spring.yaml")
        self.call("sweep", "spring.yaml", "--vary", "k=1,2")
        for name in ["one.yaml", "rec.csv", "a.png", "a.glb", "a.pvd", "a.h5", "a.xml"]:
            self.write(name, "t,x\n0,1\n")
        for name in ["one.yaml", "rec.csv", "spring.sweep.h5"]:
            self.refuses(name, "run", "spring.yaml", "-o", name, cause="not the result of a run")
        for name in ["rec.csv", "a.glb", "a.pvd", "a.h5", "spring.sweep.h5"]:
            self.refuses(name, "export", "spring.h5", "-o", name, cause="--force")
        self.refuses("a.xml", "test", "spring.yaml", "--junit", "a.xml", cause="not a JUnit report")
        self.call("export", "spring.h5", "-o", "run.csv")
        self.refuses("a.xml", "audit", "spring.yaml", "run.csv", "--junit", "a.xml",
                     cause="not a JUnit report")
        self.call("run", "spring.yaml", "-o", "one.yaml", "--force")
        self.assertEqual(self.bytes_of("one.yaml"), self.bytes_of("spring.h5"))

    def test_a_file_of_the_same_kind_or_an_empty_one_is_replaced(self):
        self.call("run", "spring.yaml")
        for name in ["a.csv", "a.glb", "a.pvd", "a.h5"]:
            self.write(name, "")
            for _ in range(2):
                self.call("export", "spring.h5", "-o", name)
        for value in ["a.velocity*distance(a, b)", "momentum", "energy.total"]:
            self.call("export", "spring.h5", "--value", value, "-o", "a.csv")
        self.assertTrue(self.bytes_of("a.csv").startswith(b"time,energy.total\n"))

    def test_export_spares_the_table_of_the_scene(self):
        self.write("work/rows.csv", "time,m\n0,1\n1,5\n")
        self.write("work/a.yaml", "bodies: [{name: 'b{time}', table: rows.csv, mass: m}]")
        self.call("run", "work/a.yaml", "-o", "work/a.h5")
        self.refuses("work/rows.csv", "export", "work/a.h5", "-o", "work/rows.csv",
                     cause="an input of the scene")
        (self.folder / "work").rename(self.folder / "moved")
        self.refuses("moved/rows.csv", "export", "moved/a.h5", "-o", "moved/rows.csv",
                     cause="an input of the scene")
        self.call("export", "moved/a.h5", "-o", "moved/rows.csv", "--force")

    def test_a_table_that_only_begins_like_ours_is_kept(self):
        self.call("run", "spring.yaml")
        for header in ["time,body,x,y,z", "time,temperature,notes", "run,operator,notes"]:
            self.write("lab.csv", header + "\n")
            self.refuses("lab.csv", "export", "spring.h5", "-o", "lab.csv", cause="would destroy")
            self.refuses("lab.csv", "sweep", "spring.yaml", "--vary", "k=1,2", "--csv", "lab.csv",
                         cause="would destroy")

    def test_the_kept_runs_of_another_scene_are_kept(self):
        self.write("other.yaml", SPRING)
        self.call("sweep", "spring.yaml", "--vary", "k=1:2:11", "--keep-runs", "k")
        for count in 2, 11:
            self.refuses("k/run-10.h5", "sweep", "other.yaml", "--vary", f"k=1:2:{count}",
                         "--keep-runs", "k", cause="another scene")

    def test_a_default_name_belongs_to_one_scene_file(self):
        self.write("a/scene.yaml", SPRING)
        self.write("b/scene.yaml", SPRING)
        self.call("run", "a/scene.yaml")
        self.refuses("scene.h5", "run", "b/scene.yaml", cause='another scene, "a/scene.yaml"')
        self.write("a/scene.yaml", SPRING.replace("100", "50"))
        self.call("run", self.folder / "b/../a/scene.yaml")
        (self.folder / "a").rename(self.folder / "c")
        self.call("run", "c/scene.yaml")
        self.refuses("scene.h5", "run", "b/scene.yaml", cause='"c/scene.yaml"')
        self.call("run", "b/scene.yaml", "-o", "scene.h5")
        self.call("run", "c/scene.yaml", "--force")

    def test_a_result_that_names_no_scene_is_replaced(self):
        old = next(path for path in (ROOT / "tests/formats/1").glob("*.h5")
                   if h5py.File(path).attrs["format"] == "ohaosim-run")
        shutil.copyfile(old, self.folder / "spring.h5")
        self.call("run", "spring.yaml")
        self.assertEqual(list(self.report("info", "spring.h5")["metrics"]), ["longest", "path"])

    def test_a_film_leaves_nothing_of_a_longer_one(self):
        self.call("run", "spring.yaml")
        drawn = subprocess.run([PROGRAM, "plot", "spring.h5", "--fps", "4", "-o", "f%d.svg"],
                               cwd=self.folder, capture_output=True, text=True, check=False)
        if "without cairo" in drawn.stderr:
            self.skipTest("built without cairo")
        self.write("f5.svg", "notes")
        self.call("plot", "spring.h5", "--fps", "1", "-o", "f%d.svg")
        self.assertEqual([name for name in self.files() if name.startswith("f")],
                         ["f0.svg", "f1.svg", "f5.svg"])
        self.refuses("f5.svg", "plot", "spring.h5", "-o", "f5.svg", cause="not a picture")
        self.refuses("f5.svg", "plot", "spring.h5", "--fps", "5", "-o", "f%d.svg", cause="f5.svg")


class UnfinishedWork(OutputTest):
    RUN = ["run", "long.yaml", "-o", "w.h5", "--checkpoint-every", "2000"]
    LONG = SPRING.replace("duration: 1", "ticks: 300000").replace("0.25", "100") \
        + "output: {every: 100}\n"

    def setUp(self):
        super().setUp()
        self.write("long.yaml", self.LONG)
        process = self.start(*self.RUN, ready="w.h5.checkpoint")
        process.kill()
        self.assertEqual(process.wait(), -signal.SIGKILL)

    def test_the_same_work_goes_on_to_the_same_data(self):
        self.assertIn("resuming from tick", self.call(*self.RUN).stderr)
        self.call("run", "long.yaml", "-o", "whole.h5")
        with h5py.File(self.folder / "w.h5") as resumed, \
                h5py.File(self.folder / "whole.h5") as whole:
            numpy.testing.assert_array_equal(resumed["state_hash"], whole["state_hash"])

    def test_an_edited_scene_starts_again(self):
        self.write("long.yaml", SPRING)
        self.assertIn("starting again", self.call(*self.RUN).stderr)
        self.assertEqual(self.report("info", "w.h5")["ticks"], 240)

    def test_over_a_minute_of_work_is_not_discarded(self):
        part = self.folder / "w.h5.part"
        born = subprocess.run(["stat", "-c", "%W", part], capture_output=True, check=True).stdout
        if not int(born):
            self.skipTest("the file system keeps no time of birth")
        os.utime(part, (time.time() + 100,) * 2)
        self.write("long.yaml", SPRING)
        self.refuses("w.h5.part", *self.RUN, cause="s of work")
        self.call(*self.RUN, "--force")

    def test_the_part_of_another_scene_is_kept(self):
        for more in [], ["--resume"]:
            self.refuses("w.h5.part", "run", "spring.yaml", "-o", "w.h5", *more,
                         cause="another scene")
        self.call("run", "spring.yaml", "-o", "w.h5", "--force")
        self.assertNotIn("w.h5.checkpoint", self.files())


class Damage(OutputTest):
    def test_every_array_of_numbers_has_a_checksum(self):
        self.write("busy.yaml", BUSY)
        self.call("run", "busy.yaml", "--ticks", 100, "--set", "output.record=[contacts]")
        unchecked = []

        def visit(name, item):
            if isinstance(item, h5py.Dataset) and item.dtype.kind in "fiu" and item.ndim:
                unchecked.extend([] if item.fletcher32 else [name])

        with h5py.File(self.folder / "busy.h5") as file:
            file.visititems(visit)
        self.assertEqual(unchecked, [])

    def flip_a_bit(self, dataset):
        with h5py.File(self.folder / "spring.h5") as file:
            place = file[dataset].id.get_chunk_info(0).byte_offset
        data = bytearray(self.bytes_of("spring.h5"))
        data[place + 3] ^= 4
        (self.folder / "bad.h5").write_bytes(data)

    def test_every_reader_names_a_flipped_bit(self):
        self.call("run", "spring.yaml")
        self.flip_a_bit("/bodies/position")
        for words in [["info", "bad.h5"], ["diff", "spring.h5", "bad.h5"],
                      ["audit", "spring.yaml", "bad.h5"],
                      *(["export", "bad.h5", "-o", "a." + kind]
                        for kind in ["csv", "glb", "pvd", "h5"])]:
            self.assertIn("/bodies/position fails its checksum", self.call(*words, status=2).stderr)
        self.flip_a_bit("/bodies/mass")
        self.assertIn("/bodies/mass fails", self.call("info", "bad.h5", status=2).stderr)

    def test_a_flipped_bit_in_a_single_number_is_found(self):
        longest = self.report("run", "spring.yaml")["metrics"]["longest"]
        data = bytearray(self.bytes_of("spring.h5"))
        data[data.index(numpy.float64(longest).tobytes())] ^= 1
        (self.folder / "bad.h5").write_bytes(data)
        # The number is kept in an object header, and HDF5 leaks a header that fails its checksum.
        result = self.call("info", "bad.h5", status=2,
                           env={**os.environ, "LSAN_OPTIONS": "detect_leaks=0"})
        self.assertIn("/metrics/longest", result.stderr)


class LiveParts(OutputTest):
    def setUp(self):
        super().setUp()
        self.write("busy.yaml", BUSY)

    def test_a_part_that_is_growing_is_read_whole(self):
        process = self.start("run", "busy.yaml", "--checkpoint-every", "1100", "--set",
                             "world.solver.substeps=200", ready="busy.h5.checkpoint")
        for _ in range(4):
            self.call("info", "busy.h5.part")
            self.call("export", "busy.h5.part", "-o", "copy.h5")
            with h5py.File(self.folder / "copy.h5") as copy:
                self.assertEqual(list(copy["events/kind"].asstr()[:2]), ["enter", "exit"])
                self.assertEqual(set(copy["rays/eye/body"].asstr()), {"", "ball"})
                self.assertEqual(set(copy["hits/ray"].asstr()), {"eye"})
        self.assertIsNone(process.poll())

    def test_no_text_is_added_to_the_heap_as_it_grows(self):
        heaps = []
        for ticks in 10, 3000:
            self.call("run", "busy.yaml", "--ticks", ticks)
            heaps.append(self.bytes_of("busy.h5").count(b"GCOL\1"))
        self.assertEqual(heaps[0], heaps[1])

    def test_a_second_writer_is_kept_out_where_there_are_no_locks(self):
        self.write("no_locks.c", NO_LOCKS)
        subprocess.run([*os.environ.get("CC", "cc").split(), "-shared", "-fPIC", "-o",
                        "no_locks.so", "no_locks.c"], cwd=self.folder, check=True)
        env = {**os.environ, "LD_PRELOAD": str(self.folder / "no_locks.so"),
               "ASAN_OPTIONS": "verify_asan_link_order=0"}
        first = self.start("run", "busy.yaml", "--every", "0", ready="busy.h5.part.lock", env=env)
        second = self.call("run", "busy.yaml", "--ticks", 5, status=3, env=env)
        self.assertIn("another process is writing", second.stderr)
        first.kill()
        first.wait()
        self.call("run", "busy.yaml", "--ticks", 5, env=env)
        self.assertEqual([name for name in self.files() if "busy.h5" in name], ["busy.h5"])

    def test_hdf5_takes_no_lock_of_its_own(self):
        subprocess.run(["strace", "-f", "-o", "calls", "-e", "trace=flock,fcntl", PROGRAM, "run",
                        "spring.yaml", "-q"], cwd=self.folder, check=True,
                       env={**os.environ, "HDF5_USE_FILE_LOCKING": "TRUE",
                            "ASAN_OPTIONS": "detect_leaks=0"})
        self.assertIn(b"F_OFD_SETLK", self.bytes_of("calls"))
        self.assertNotIn(b"flock(", self.bytes_of("calls"))


class Contents(OutputTest):
    def last_value(self, result, value):
        return float(self.call("export", result, "--value", value, "-o", "-")
                     .stdout.split(",")[-1])

    def test_thinned_frames_keep_whole_turns(self):
        """The integral of 20 sin^2(pi t) over 4 s is 40, and the frames see no speed at all."""
        self.call("run", FAULTS / "many_turns.yaml", "--every", 240)
        self.assertAlmostEqual(self.last_value("many_turns.h5", "j.angle"), 40, delta=1e-4)
        self.write("flat.yaml", """\
world: {dimensions: 2, duration: 4, gravity: [0, 0]}
bodies: [{name: w, shape: {type: circle, radius: 0.1}}]
joints: [{name: j, type: hinge, a: w, motor: {speed: "20*sin(pi*t)^2"}}]
""")
        self.call("run", "flat.yaml", "--every", 240)
        self.assertAlmostEqual(self.last_value("flat.h5", "w.angle"), 40, delta=1e-4)

    def test_a_metric_named_time_has_an_axis_of_its_own(self):
        self.call("run", FAULTS / "metric_time.yaml")
        self.assertEqual(self.report("info", "metric_time.h5")["metrics"], {"time": 2 / 240})
        with xarray.open_dataset(self.folder / "metric_time.h5", group="metrics") as metrics:
            self.assertEqual(metrics["time"].dims, ("time.item",))
            self.assertEqual(metrics["time"].item(), 2 / 240)

    def test_each_scale_lists_the_datasets_that_use_it(self):
        self.write("busy.yaml", BUSY)
        self.call("run", "busy.yaml", "--ticks", 3)
        with h5py.File(self.folder / "busy.h5") as file:
            point, eye = file["rays/eye/point"], file["rays/eye"]
            for axis, name in enumerate(["time", "xyz"]):
                self.assertTrue(h5py.h5ds.is_attached(point.id, eye[name].id, axis))


if __name__ == "__main__":
    unittest.main()
