"""Each command that writes, under each mishap: earlier files stay, and the message says why.

strace stops a command at its system calls. A few of each kind are tried; with
OHAOSIM_EVERY_CALL=1 all are, which takes minutes.
"""

import collections
import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
import unittest

import h5py
import numpy as np
from support import PROGRAM, ROOT, CommandTest

RUN = "run scene.yaml --threads=1 --ticks=6 --every=2 --set=output.compress=false --fail-on=never"
SWEEP = "sweep spring.yaml -j1 --vary=k=1,2 --ticks=2"

# A command, and what it writes.
WRITERS = {
    "run": (f"{RUN} --checkpoint-every=4 -o out.h5", "out.h5"),
    "sweep": (f"{SWEEP} -o out.h5 --csv out.csv", "out.h5 out.csv"),
    "kept runs": (f"{SWEEP} -o /dev/null --keep-runs kept", "kept/run-0.h5 kept/run-1.h5"),
    "merge": ("merge 0.h5 1.h5 -o out.h5 --csv out.csv", "out.h5 out.csv"),
    "csv": ("export in.h5 -o out.csv", "out.csv"),
    "glb": ("export in.h5 -o out.glb", "out.glb"),
    "pvd": ("export in.h5 -o out.pvd", "out.pvd out.frames/000000.vtu"),
    "h5": ("export in.h5 -o out.h5", "out.h5"),
    "sweep's h5": ("export 0.h5 -o out.h5", "out.h5"),
    "chart": ("plot in.h5 --value t -o out.svg", "out.svg"),
    "film": ("plot in.h5 --fps 40 -o f%d.svg", "f0.svg f1.svg"),
    "test": ("test spring.yaml --update --baselines kept --junit out.xml",
             "kept/spring.yaml.json out.xml"),
    "audit": ("audit scene.yaml in.h5 --fail-on=never --junit out.xml", "out.xml"),
}
EARLIER = b"an earlier file, which must survive"
EVERY_CALL = os.environ.get("OHAOSIM_EVERY_CALL")
CHANGES = "write,pwrite64,fallocate,ftruncate,fsync,syncfs,mkdir,rename,renameat2"
# LeakSanitizer cannot work under a tracer.
TRACED = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}


def works(*words):
    return shutil.which(words[0]) and not subprocess.run(words, capture_output=True).returncode


def datasets(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update(
            {name: item[()]} if isinstance(item, h5py.Dataset) else {}))
    return found


class Mishap(CommandTest):
    made = {}  # the inputs, by name, once the first test has made them

    def setUp(self):
        super().setUp()
        if not self.made:
            for name in ["scene.yaml", "common.json", "posts.csv", "wedge.obj"]:
                shutil.copyfile(ROOT / "tests/formats/1" / name, self.folder / name)
            self.call(*RUN.split(), "-o", "in.h5")
            for shard in range(2):
                self.call(*SWEEP.split(), f"--shard={shard}/2", "-o", f"{shard}.h5")
            self.made.update(self.contents())
            Mishap.plots = "without cairo" not in self.launch("plot in.h5").stderr
        for name, data in self.made.items():
            (self.folder / name).write_bytes(data)

    def launch(self, words, launcher=(), **options):
        return subprocess.run([*launcher, PROGRAM, *words.split()], cwd=self.folder, text=True,
                              **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options})

    def contents(self):
        return {str(path.relative_to(self.folder)): path.read_bytes()
                for path in self.folder.rglob("*") if path.is_file()}

    def reset(self, outputs):
        for name in set(self.files()) - set(self.made):
            path = self.folder / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for name in outputs:
            self.write(name, EARLIER.decode())

    def each_writer(self, trial):
        for name, (words, outputs) in WRITERS.items():
            if self.plots or not words.startswith("plot"):
                with self.subTest(name):
                    self.reset(outputs.split())
                    trial(words + " --force", outputs.split())  # over what is of no known kind

    def assert_fails(self, result, reason, outputs):
        self.assertEqual(result.returncode, 3, result.stderr)
        self.assertRegex(result.stderr, reason)
        self.assertEqual({(self.folder / name).read_bytes() for name in outputs}, {EARLIER})


@unittest.skipUnless(works("strace", "-o/dev/null", "true"), "needs strace, and leave to trace")
class AtEachCall(Mishap):
    def count_calls(self, words, kinds):
        """Runs the command whole. For each kind of call, the most that one thread makes."""
        result = self.launch(words, ["strace", "-f", "--seccomp-bpf", "-o.trace",
                                     f"-etrace={kinds}"], env=TRACED)
        self.assertEqual(result.returncode, 0, result.stderr)
        trace = (self.folder / ".trace").read_text()
        (self.folder / ".trace").unlink()
        by_thread = collections.Counter(re.findall(r"^(\d+) +(\w+)\(", trace, re.MULTILINE))
        return {kind: count for (_, kind), count in reversed(by_thread.most_common())}

    def calls(self, words):
        """Those to try, by kind and count."""
        counts = self.count_calls(words, CHANGES)
        if EVERY_CALL:
            return [(kind, n + 1) for kind, count in counts.items() for n in range(count)]
        write = "pwrite64" if "pwrite64" in counts else "write"
        return [(kind, (counts[kind] + 1) // 2) for kind in [write, "fsync"] if kind in counts]

    def inject(self, words, kind, fault):
        return self.launch(words, ["strace", "-f", "-o/dev/null", f"-etrace={kind}",
                                   f"-einject={kind}:{fault}"], env=TRACED)

    def assert_earlier_or_whole(self, outputs, whole):
        now = self.contents()
        for name in outputs:
            reports_failure = name == "out.xml" and b'errors="1"' in now[name]
            self.assertTrue(now.get(name) in [EARLIER, whole[name]] or reports_failure, name)
        return now

    def assert_survives_a_kill(self, words, outputs, whole, kind, count):
        self.inject(words, kind, f"signal=KILL:when={count}")
        now = self.assert_earlier_or_whole(outputs, whole)
        if "out.pvd" in outputs and not kind.startswith("rename"):
            self.assertEqual(len({now[name] == EARLIER for name in outputs}), 1)

    def assert_survives_a_full_disk(self, words, outputs, whole, kind, count):
        # A disk stays full, but standard error is written to as well.
        when = count if kind == "write" else f"{count}+"
        result = self.inject(words, kind, f"error=ENOSPC:when={when}")
        now = self.assert_earlier_or_whole(outputs, whole)
        if result.returncode == 0:  # as after mkdir of a folder that is there
            self.assertTrue(now == whole)
            return
        self.assertEqual(result.returncode, 3, result.stderr)
        self.assertRegex(result.stderr, "cannot .*: No space left on device")
        for name in now.keys() - whole.keys():
            self.assertRegex(name, r"\.h5\.(part|checkpoint)$")
            self.assertIn(words.split()[0], ["run", "sweep"])

    def test_a_full_disk_and_a_kill(self):
        def trial(words, outputs):
            words += " -q"
            calls, whole = self.calls(words), self.contents()
            for check in [self.assert_survives_a_full_disk, self.assert_survives_a_kill]:
                for kind, count in calls:
                    with self.subTest(check.__name__, words=words, kind=kind, count=count):
                        self.reset(outputs)
                        check(words, outputs, whole, kind, count)
            self.call(*words.split())
            self.assertTrue(self.contents() == whole, "what a kill left is in the way, or stays")
        self.each_writer(trial)

    def assert_part_is_true(self, whole):
        """Returns how many frames are committed."""
        if self.launch("info out.h5.part").returncode == 2:
            return 0
        with h5py.File(self.folder / "out.h5.part", swmr=True) as part:
            frames = int(part["committed_frames"][()])
            for name in ["tick", "bodies/position", "soft/sheet/position", "rays/plumb/point"]:
                np.testing.assert_array_equal(part[name][:frames], whole[name][:frames])
            for name in ["contacts/force", "hits/point", "events/kind"] if frames else []:
                ticks = whole[name.split("/")[0] + "/tick"]
                rows = np.count_nonzero(ticks <= whole["tick"][frames - 1])
                np.testing.assert_array_equal(part[name][:rows], whole[name][:rows])
        return frames

    def test_committed_frames_are_read_and_resumed(self):
        words = f"{RUN} --ticks=1030 --every=1 --checkpoint-every=1020 --resume -o out.h5 -q"
        last = self.count_calls(words, "pwrite64")["pwrite64"]
        whole = datasets(self.folder / "out.h5")
        for fault in ["signal=KILL", "error=ENOSPC"]:
            committed = []
            for count in range(1, last + 1) if EVERY_CALL else [last * 4 // 5]:
                with self.subTest(fault, count=count):
                    self.reset([])
                    result = self.inject(words, "pwrite64", f"{fault}:when={count}+")
                    committed.append(self.assert_part_is_true(whole))
                    if committed[-1] and fault == "error=ENOSPC":
                        self.assertIn('"out.h5.part" keeps the frames so far', result.stderr)
                    if committed[-1]:
                        exported = self.report("export", "out.h5.part", "--value=t", "-o", "a.csv")
                        self.assertEqual(exported["frames"], committed[-1])
                    self.call(*words.split())
                    np.testing.assert_equal(datasets(self.folder / "out.h5"), whole)
            self.assertEqual(committed, sorted(committed))
            self.assertGreater(committed[-1], 0)

    def test_a_kill_while_the_outcome_is_written(self):
        words = f"{RUN} -o out.h5 -q"
        last = self.count_calls(words, "pwrite64")["pwrite64"]
        for count in range(last - 8, last + 1):
            with self.subTest(count=count):
                self.inject(words, "pwrite64", f"signal=KILL:when={count}")
                self.call("export", "out.h5.part", "-o", "saved.h5")
                for name in ["out.h5.part", "saved.h5"]:
                    info = self.report("info", name)
                    self.assertEqual((info["frames"], info["stop_reason"]), (4, "running"))


class Refusals(Mishap):
    def test_a_file_size_limit(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.each_writer(lambda words, outputs: self.assert_fails(
            self.launch(words, preexec_fn=limit), "File too large|is room for 100 B", outputs))

    def test_the_estimate_counts_the_tables_of_rows(self):
        estimate = self.report("check", "scene.yaml", "--ticks=6", "--every=2")["estimated_bytes"]
        self.assertAlmostEqual(estimate / len(self.made["in.h5"]), 1, delta=0.2)

    def test_a_read_only_folder(self):
        launcher = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        if launcher and not works(*launcher, "true"):
            self.skipTest("root cannot give up its rights here")

        def trial(words, outputs):
            folders = {self.folder, *((self.folder / name).parent for name in outputs)}
            for folder in folders:
                folder.chmod(0o555)
            result = self.launch(words, launcher)
            for folder in folders:
                folder.chmod(0o755)
            self.assert_fails(result, "cannot write .*: Permission denied", outputs)
        self.each_writer(trial)

    def test_a_second_writer(self):
        def trial(words, outputs):
            with open(self.folder / f"{outputs[0]}.part", "w+b", buffering=0) as part:
                fcntl.lockf(part, fcntl.LOCK_EX)
                part.write(EARLIER)
                self.assert_fails(self.launch(words), f'another process is writing "{outputs[0]}"',
                                  [outputs[0], f"{outputs[0]}.part"])
        self.each_writer(trial)

    def test_a_closed_pipe_costs_no_file(self):
        def into_closed_pipe(words):
            reader, writer = os.pipe()
            os.close(reader)
            result = self.launch(words, stdout=writer)
            os.close(writer)
            self.assertEqual((result.returncode, result.stderr), (
                3, "ohaosim: error: cannot write to standard output: Broken pipe\n"))

        def trial(words, outputs):
            into_closed_pipe(words)
            self.assertNotIn(EARLIER, self.contents().values())
        self.each_writer(trial)
        for words in ["export in.h5 -o -", "schema", "info in.h5 --scene", "diff in.h5 in.h5",
                      "check scene.yaml --resolved", "test spring.yaml --tap --junit out.xml"]:
            with self.subTest(words):
                into_closed_pipe(words)

    def test_a_closed_standard_output(self):
        result = self.launch("export in.h5 -o -", preexec_fn=lambda: os.close(1))
        self.assertEqual(result.returncode, 3)
        self.assertIn("standard output: Bad file descriptor", result.stderr)

    def test_a_replaced_file_stays_private(self):
        def trial(words, outputs):
            (self.folder / outputs[0]).chmod(0o600)
            self.call(*words.split())
            self.assertEqual((self.folder / outputs[0]).stat().st_mode & 0o777, 0o600)
        self.each_writer(trial)

    def test_an_interrupted_export_says_so(self):
        if not works("strace", "-o/dev/null", "true"):
            self.skipTest("needs strace, and leave to trace")
        self.reset(["out.csv"])
        result = self.launch("export in.h5 -o out.csv --json --force", env=TRACED,
                             launcher=["strace", "-o/dev/null", "-einject=ftruncate:signal=TERM"])
        self.assertEqual(result.returncode, 128 + signal.SIGTERM)
        self.assertEqual(result.stdout, '{"stop_reason": "interrupted"}\n')
        self.assertIn('"out.csv" was not written', result.stderr)
        self.assertEqual((self.folder / "out.csv").read_bytes(), EARLIER)


class Clashes(Mishap):
    def assert_refused(self, words, reason):
        before, names = self.contents(), self.files()
        result = self.launch(words)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertIn(reason, result.stderr)
        self.assertTrue((self.contents(), self.files()) == (before, names))

    def test_an_output_or_its_part_that_is_an_input(self):
        def trial(words, outputs):
            victim = self.folder / words.split()[1]
            for link, ending in [(os.symlink, ""), (os.link, ""), (os.link, ".part")]:
                self.reset(outputs)
                name = outputs[0 if words.startswith("export") else -1]
                if ending and name == "out.h5" and words.startswith("export"):
                    ending += ".part"  # its own part is what it is there to read
                (self.folder / name).unlink()
                link(victim, self.folder / (name + ending))
                self.assert_refused(words, "would destroy")
        self.each_writer(trial)

    def test_each_file_of_a_scene_is_an_input(self):
        start = "--set=initial_state=in.h5"
        for name in ["common.json", "posts.csv", "wedge.obj", "in.h5"]:
            spelling = f"../{self.folder.name}/{name}"
            for words in [f"run scene.yaml {start} -o", f"sweep scene.yaml {start} --csv",
                          "audit scene.yaml in.h5 --junit"]:
                with self.subTest(name, words=words):
                    self.assert_refused(f"{words} {spelling}", "would destroy")

    def test_an_input_with_the_name_of_a_draft(self):
        os.symlink("target.h5", self.folder / "link.h5")
        self.write("target.h5", "")
        for name in ["a.h5.part.part", "a.h5.checkpoint", "a.h5.checkpoint.part", "target.h5.part"]:
            with self.subTest(name):
                shutil.copy(self.folder / "in.h5", self.folder / name)
                output = "link.h5" if name.startswith("target") else "a.h5"
                self.assert_refused(f"{RUN} --set=initial_state={name} -o {output}",
                                    "would destroy")
        shutil.copy(self.folder / "0.h5", self.folder / "b.h5.part")
        self.assert_refused("merge b.h5.part 1.h5 -o b.h5", "would destroy")

    def test_a_baseline_is_an_input_and_spares_the_scene(self):
        self.call("test", "spring.yaml", "--update")
        os.symlink("baselines/spring.yaml.json", self.folder / "out.xml")
        self.assert_refused("test spring.yaml --junit out.xml", "would destroy")
        os.symlink("../common.json", self.folder / "baselines/scene.yaml.json")
        self.assert_refused("test scene.yaml --update", "would destroy")

    def test_an_output_that_is_the_log(self):
        self.write("log", "earlier lines\n")
        with open(self.folder / "log", "a") as log:
            result = self.launch("test spring.yaml -q --junit /dev/stdout", stdout=log)
        self.assertEqual((result.returncode, (self.folder / "log").read_text()),
                         (2, "earlier lines\n"))
        self.assertIn("where standard output", result.stderr)

    def test_a_link_to_a_file_that_is_not_there_yet(self):
        (self.folder / "far").mkdir()
        os.symlink("out.h5", self.folder / "far/link.h5")
        self.assert_refused(f"{SWEEP} -o far/link.h5 --csv far/out.h5", "-o and --csv")
        self.call(*RUN.split(), "-o", "far/link.h5")
        self.assertEqual(self.contents()["far/out.h5"], self.made["in.h5"])
        os.symlink("loop.h5", self.folder / "loop.h5")
        self.assert_refused(f"{RUN} -o loop.h5", "a loop of symbolic links")

    def test_a_folder_with_the_name_of_the_part(self):
        (self.folder / "out.h5.part").mkdir()
        self.assertIn('the folder "out.h5.part" is in the way',
                      self.call(*RUN.split(), "-o", "out.h5", status=3).stderr)

    def test_two_outputs_of_one_command(self):
        os.symlink(".", self.folder / "here")
        for outputs in ["-o a.h5 --csv ./a.h5", "-o a.h5 --csv here/a.h5",
                        "-o a.h5 --csv a.h5.part", "-o a.part --csv a"]:
            for words in [SWEEP, f"{SWEEP} --keep-runs kept", "merge 0.h5 1.h5"]:
                with self.subTest(outputs, words=words):
                    self.assert_refused(f"{words} {outputs}", "-o and --csv")
        for outputs in ["-o ./run-1.h5 --keep-runs here",
                        "--csv kept/run-0.h5 --keep-runs ./kept/"]:
            with self.subTest(outputs):
                self.assert_refused(f"{SWEEP} {outputs}", "--keep-runs")


if __name__ == "__main__":
    unittest.main()
