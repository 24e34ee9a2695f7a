"""`ohaosim test --engine`, with small shell scripts as the engines."""

import json
import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from support import PROGRAM, ROOT, CommandTest

FALL = """\
world: {dt: 0.1, ticks: 5}
bodies: [{name: ball, shape: {type: box, size: [1, 2, 3], position: [1, 0, 0]}, material: steel}]
"""
# The child is started last, so its file shows that the engine is under way.
HANG = "sleep 600 &\necho $! > child.new\nmv child.new child\nwait"


def wrapped(options=""):
    return (f'"{PROGRAM}" run "$1" -o "$2.h5" --fail-on never {options} &&\n'
            f'"{PROGRAM}" export "$2.h5" -o "$2"')


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class EngineTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("fall.yaml", FALL)
        (self.folder / "tmp").mkdir()
        self.env = {**os.environ, "TMPDIR": str(self.folder / "tmp")}

    def tearDown(self):
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def engine(self, script):
        """A shell would split the name, and expand it."""
        self.write("an $engine", f"#!/bin/sh\n{script}\n")
        (self.folder / "an $engine").chmod(0o755)
        return "--engine", "./an $engine"

    def grade(self, script, *words, status=0):
        return self.report("test", *(words or ["fall.yaml"]), *self.engine(script), env=self.env,
                           status=status)["scenes"]

    def await_(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Conformance(EngineTest):
    SUITE = re.findall(r"tests/cases/\w+/\w+\.yaml", (ROOT / "Makefile.am").read_text())
    SOME = [ROOT / path for path in SUITE
            if Path(path).stem in ("bullets", "projectile", "rocking_block")]

    def test_the_suite_installs_into_one_folder(self):
        self.assertEqual(len({Path(path).name for path in self.SUITE}), len(self.SUITE))
        for path in self.SUITE:
            self.assertNotRegex((ROOT / path).read_text(), r"quirks|include|file:|finding:")

    def test_ohaosim_passes_as_an_engine(self):
        scenes = self.grade(wrapped(), *self.SOME, "--jobs", 2)
        self.assertEqual([scene["status"] for scene in scenes], ["passed"] * 3)
        verdicts = [each.get("passed") for each in scenes[2]["audit"]["expectations"]]
        self.assertEqual(verdicts, [True, True, None, None, True])

    def test_a_wrong_engine_fails_by_the_expectations_and_by_the_audit(self):
        scene, = self.grade(wrapped("--set 'world.gravity=[0,-19.62,0]'"), self.SOME[2], status=1)
        self.assertEqual([each["quantity"] for each in scene["failures"]],
                         ["ball.position.y", "findings", "double-gravity"])


class Protocol(EngineTest):
    def test_the_scene_spells_out_mass_and_surface_in_a_private_folder(self):
        self.grade('cp "$1" given.json; ls -ld "${1%/*}" > mode; exit 77')
        body, = json.loads((self.folder / "given.json").read_text())["bodies"]
        self.assertAlmostEqual(body["inertia"][2][2], body["mass"] * (1 + 4) / 12)
        self.assertGreater(body["mass"], 6 * 7000)
        self.assertEqual(body["center_of_mass"], [1, 0, 0])
        self.assertLessEqual({"friction", "restitution"}, set(body))
        self.assertEqual(self.hash_of("given.json"), self.hash_of("fall.yaml"))
        self.assertRegex((self.folder / "mode").read_text(), "^drwx------")

    def test_a_warning_fails_the_scene_and_is_shown_even_if_it_is_not_to(self):
        words = ["test", "fall.yaml", *self.engine(wrapped("--set 'world.gravity=[0,0,0]'"))]
        self.call(*words, env=self.env, status=1)
        lenient = self.call(*words, "--fail-on", "error", env=self.env)
        self.assertIn("warning: dropped-force", lenient.stdout)

    def test_status_77_is_a_skip_in_every_report(self):
        script = "echo noise; echo loading >&2; echo 'no boxes' >&2; exit 77"
        scene, = self.grade(script)
        self.assertEqual((scene["status"], scene["reason"]), ("skipped", "no boxes"))
        tap = self.call("test", "fall.yaml", *self.engine(script), "--tap", "--junit", "a.xml")
        self.assertEqual(tap.stdout, "TAP version 13\n1..1\nok 1 - fall.yaml # SKIP no boxes\n")
        self.assertEqual(ElementTree.parse(self.folder / "a.xml").find(".//skipped").get("message"),
                         "no boxes")

    def test_each_mishap_is_an_error_of_its_case(self):
        for script, message in [("echo oops >&2; exit 3", "exit status 3; it said: oops"),
                                ("kill -KILL $$", "signal 9"),
                                (":", "wrote nothing"),
                                ("printf 'time,x,y,z\\n0,0,zero,0\\n' > \"$2\"", "zero"),
                                (wrapped("--ticks 2"), "from 0 s to 0.2 s")]:
            scene, = self.grade(script, status=2)
            self.assertEqual(scene["status"], "error")
            self.assertIn(message, scene["errors"][0]["message"])
            self.assertIn("fall.yaml", scene["errors"][0]["file"])

    def test_bad_usage_is_refused(self):
        for words, message in [(["--engine", "./absent"], "cannot run the engine"),
                               (["--engine", "python3 adapter.py"], "no shell"),
                               (["--timeout", "1"], "needs --engine"),
                               (["--engine", "true", "--update"], "neither")]:
            self.assertIn(message, self.call("test", "fall.yaml", *words, status=2).stderr)

    def test_the_time_limit_ends_the_engine_and_its_children(self):
        scene, = self.grade(HANG, "fall.yaml", "--timeout", 0.3, status=2)
        self.assertIn("time limit of 0.3 s", scene["errors"][0]["message"])
        for path in self.folder.glob("child"):  # a busy machine may not have started it
            self.await_(lambda: not is_running(int(path.read_text())))

    def test_an_interrupt_ends_them_too(self):
        with subprocess.Popen([PROGRAM, "test", "fall.yaml", *self.engine(HANG)], env=self.env,
                              cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            self.await_((self.folder / "child").exists)
            child = int((self.folder / "child").read_text())
            self.assertTrue(is_running(child))
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), 128 + signal.SIGINT)
        self.await_(lambda: not is_running(child))


if __name__ == "__main__":
    unittest.main()
