"""Exit statuses, messages, and the ways of spelling one scene."""

import json
import os
import pty
import re
import subprocess
import unittest

import jsonschema
import yaml
from support import PROGRAM, ROOT, SPRING, CommandTest

SCENES = sorted([*ROOT.glob("scenes/*.yaml"), *ROOT.glob("tests/cases/*/*.yaml")])
COMMANDS = ["run", "check", "audit", "test", "diff", "sweep", "merge", "export", "plot", "info",
            "explain", "schema"]


class ExitStatus(CommandTest):
    def test_a_one_sided_spring_is_named_and_the_file_is_whole(self):
        report = self.report("run", "spring.yaml", "--set", "quirks=[one_sided_pairs]", status=1)
        finding, = [f for f in report["findings"] if f["code"] != "quirk-active"]
        self.assertEqual((finding["code"], finding["sources"], finding["bodies"]),
                         ("one-sided-force", ["link"], ["a", "b"]))
        self.assertEqual(self.report("info", "spring.h5")["findings"], report["findings"])
        self.assertEqual(self.report("run", "spring.yaml")["findings"], [])

    def test_check_foresees_doubled_gravity(self):
        self.write("fall.yaml", "bodies: [{mass: 1}]\n"
                   "forces: [{type: gravity, acceleration: [0, -9.81, 0], start: 2}]")
        for command in ["run", "check"]:
            self.assertIn("double-gravity", self.call(command, "fall.yaml", status=1).stdout)
            self.call(command, "fall.yaml", "--fail-on", "never")

    def test_an_option_is_not_taken_for_a_value(self):
        errors = self.call("run", "spring.yaml", "-o", "--quiet", status=2).stderr
        self.assertIn("--output needs a value", errors)
        self.assertEqual(self.files(), ["spring.yaml"])

    def test_a_warning_fails_only_on_request(self):
        self.write("idle.yaml", "forces: [{type: drag}]")
        self.call("run", "idle.yaml")
        self.call("run", "idle.yaml", "--fail-on=warning", status=1)

    def test_a_failed_expectation_is_shown_even_when_quiet(self):
        self.assertEqual(self.call("run", "spring.yaml", "--quiet").stdout, "")
        self.write("wrong.yaml", SPRING + "expect: [{value: b.mass, below: 2}]")
        self.assertIn("b.mass is 3", self.call("run", "wrong.yaml", "--quiet", status=1).stdout)

    def test_bad_input_reads_like_a_compilers_error_and_writes_nothing(self):
        self.write("bad.yaml", SPRING.replace("stiffness", "stifness"))
        result = self.call("run", "bad.yaml", "--json", status=2)
        message, line, caret = result.stderr.splitlines()
        self.assertEqual(message, 'bad.yaml:7:44: error: unknown key "stifness" in forces[0]; '
                                  'did you mean "stiffness"?')
        self.assertEqual(line.index("stifness"), caret.index("^"))
        self.assertEqual(json.loads(result.stdout)["errors"][0]["line"], 7)
        self.assertEqual(self.files(), ["bad.yaml", "spring.yaml"])

    def test_bad_usage_is_refused(self):
        for words in ["rnu", "run", "run missing.yaml", "run spring.yaml --tick 3",
                      "run spring.yaml --ticks", "run spring.yaml --threads 0",
                      "run spring.yaml --set kk=1", "run spring.yaml --dt -1",
                      "run spring.yaml -o spring.yaml", "run spring.yaml -o .",
                      "info spring.yaml", "explain sprung"]:
            self.assertIn("error:", self.call(*words.split(), status=2).stderr)
        self.assertEqual(self.files(), ["spring.yaml"])

    def test_check_goes_on_after_a_bad_scene(self):
        self.write("bad.yaml", "bodys: []")
        bad, good = self.report("check", "bad.yaml", "spring.yaml", status=2)["scenes"]
        self.assertEqual((len(bad["errors"]), good["frames"]), (1, 241))


class OneScene(CommandTest):
    def test_every_spelling_runs_to_the_same_hash(self):
        for scene in SCENES:
            with self.subTest(scene.name):
                brief = ["--ticks", 40, "--fail-on", "never"]
                wanted = self.report("run", scene, "-o", "run.h5", *brief)["state_hash"]
                for text in [self.call("check", scene, "--resolved").stdout,
                             self.call("info", "run.h5", "--scene").stdout]:
                    self.assertEqual(self.hash_of("-", *brief, input=text), wanted)

    def test_json_and_yaml_agree(self):
        self.write("spring.json", json.dumps(yaml.safe_load(SPRING)))
        self.assertEqual(self.hash_of("spring.json"), self.hash_of("spring.yaml"))
        self.assertNotEqual(self.hash_of("spring.json", "--set=k=99"), self.hash_of("spring.yaml"))

    def test_includes_and_tables_are_found_beside_their_scene_and_inlined(self):
        self.write("parts/balls.csv", "label,m,x\r\nred,1,0.5\r\nblue,2,1.5\r\n")
        self.write("parts/base.yaml", "world: {dt: 0.5, ticks: 2}\nbodies:\n"
                   "  - {table: balls.csv, name: '{label}', mass: m, position: [x, 0, 0]}")
        self.write("all.yaml", "include: [parts/base.yaml]\nworld: {ticks: 4}\n"
                   "bodies: [{name: last, mass: 3}]")
        report = self.report("run", "all.yaml")
        bodies = self.report("info", "all.h5")["bodies"]
        self.assertEqual([(body["name"], body["mass"], body["position"][0]) for body in bodies],
                         [("red", 1, 0.5), ("blue", 2, 1.5), ("last", 3, 0)])
        self.assertEqual(report["time"], 2)
        inlined = self.call("info", "all.h5", "--scene").stdout
        self.assertEqual(self.hash_of("-", input=inlined), report["state_hash"])


class Manual(CommandTest):
    def test_the_schema_file_is_current(self):
        self.assertEqual(self.call("schema").stdout,
                         (ROOT / "schemas/scene.schema.json").read_text())

    def test_the_schema_takes_every_scene_and_refuses_a_misspelling(self):
        validator = jsonschema.Draft7Validator(self.report("schema"))
        for scene in SCENES:
            validator.validate(yaml.safe_load(scene.read_text()))
        self.assertFalse(validator.is_valid(yaml.safe_load(SPRING.replace("rest_", "rst_"))))

    def test_every_topic_is_explained(self):
        for topic in self.report("explain")["topics"]:
            self.assertIn(topic["summary"].split()[0], self.call("explain", topic["topic"]).stdout)

    def test_the_man_page_has_every_command_and_option(self):
        page = (ROOT / "man/ohaosim.1").read_text().replace("\\-", "-")
        for command in COMMANDS:
            text = self.call(command, "--help").stdout
            self.assertIn(f"  ohaosim {command}", text)
            for word in [f".SS {command}", *re.findall(r"--[a-z-]+", text)]:
                self.assertIn(word, page)
        self.assertRegex(self.call("--version").stdout, r"^ohaosim \d")

    def read_terminal_until(self, mark, words, **variables):
        ours, theirs = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        with subprocess.Popen([PROGRAM, *words], cwd=self.folder, stdout=theirs, stderr=theirs,
                              env=environment) as process:
            os.close(theirs)
            seen = b""
            while mark not in seen:
                seen += os.read(ours, 4096)
            process.kill()
        os.close(ours)
        return seen

    def test_a_terminal_gets_a_progress_bar_and_colour_unless_refused(self):
        endless = ["run", "spring.yaml", "--ticks=1e11", "-o", "/dev/null", "--set=metrics={}"]
        self.assertIn(b"\r[", self.read_terminal_until(b"left", endless))
        self.assertIn(b"\033[", self.read_terminal_until(b"unknown", ["rnu"]))
        self.assertNotIn(b"\033[", self.read_terminal_until(b"unknown", ["rnu"], NO_COLOR="1"))


if __name__ == "__main__":
    unittest.main()
