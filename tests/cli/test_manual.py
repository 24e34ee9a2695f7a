"""The manual is current, its links lead somewhere, and its examples do what they show.

Each page's blocks are run in order, in a folder of their own:

    sh, python   must succeed
    console      its commands must succeed, and print the lines that it shows, in that order
    yaml         must run as a scene, or as the steps of a CI job

A block that opens with a comment such as `# throw.yaml` is saved under that name.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

import yaml
from support import LIBRARY_IS_PLAIN, MODULE_FOLDER, MPIRUN, PROGRAM, ROOT, CommandTest

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Examples(CommandTest):
    def shell(self, script):
        # The build that is under test stands for the one that quickstart makes.
        script = re.sub(r"^(\./|ohaosim/)quickstart.*", ":", script, flags=re.MULTILINE)
        script = re.sub(r"(\./|ohaosim/)ohaosim\b", "ohaosim", script)
        script = script.replace("mpirun", " ".join(MPIRUN))
        path = (f"{Path(PROGRAM).parent}:{self.folder}/bin:{Path(sys.executable).parent}:"
                f"{os.environ['PATH']}")
        result = subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=self.folder,
                                env={**os.environ, "PATH": path, "PYTHONPATH": MODULE_FOLDER},
                                text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        if re.search(r"built without|mpirun.: No such|Package .?bullet.* not", result.stdout):
            self.skipTest(result.stdout)
        self.assertEqual(result.returncode, 0, script + result.stdout)
        return result.stdout

    def console(self, text):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", text, re.M):
            printed = self.shell(command)
            remaining = iter(printed.splitlines())
            for line in filter(None, shown.splitlines()):
                self.assertTrue(line in remaining, f"{command}{printed}lacks: {line}")

    def scene(self, text):
        document = yaml.safe_load(text)
        if "jobs" in document:
            steps = [step.get("run", "") for step in document["jobs"]["test"]["steps"]]
            self.shell("\n".join(step for step in steps if step.startswith("ohaosim")))
        else:
            self.write("example.yaml", text)
            self.call("run", "example.yaml", "--ticks", 10, "--fail-on", "never")

    def follow(self, page):
        for folder, place in (("scenes", "scenes"), ("bench", "bench"), ("examples", "examples"),
                              ("tests/examples", ".")):
            shutil.copytree(ROOT / folder, self.folder / place, dirs_exist_ok=True,
                            copy_function=shutil.copyfile, ignore=shutil.ignore_patterns("*.o"))
            subprocess.run(["chmod", "-R", "u+rwx", self.folder], check=True)
        for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
            saved = re.match(r"(?:#!.*\n)?# (\w+\.\w+)\n", text)
            if saved:
                self.write(saved[1], text)
            elif language == "python":
                self.write("example.py", text)
                if LIBRARY_IS_PLAIN or "import ohaosim" not in text:
                    self.shell(f"'{sys.executable}' -B example.py")
            else:
                {"sh": self.shell, "console": self.console, "yaml": self.scene}[language](text)


for each in PAGES:
    if BLOCK.search(each.read_text(encoding="utf-8")):
        setattr(Examples, f"test_{each.stem}", lambda self, page=each: self.follow(page))


class Pages(unittest.TestCase):
    def test_the_generated_ones_are_current(self):
        generate = runpy.run_path(ROOT / "build-aux/manual.py")["pages"]
        for path, text in generate(PROGRAM, ROOT).items():
            self.assertTrue(path.read_text(encoding="utf-8") == text, f"{path}: run `make manual`")

    def test_every_link_leads_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
                    self.assertIn(anchor, anchors, page)

    def test_the_readme_lists_every_page(self):
        readme = PAGES[0].read_text(encoding="utf-8")
        self.assertEqual([page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme], [])


class Completion(CommandTest):
    def offers(self, *words):
        script = ('source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1));'
                  '_ohaosim "$1" "${@: -1}" "${@: -2:1}"; printf "%s\\n" "${COMPREPLY[@]}"')
        result = subprocess.run(["bash", "-c", script, "-", ROOT / "completions/ohaosim", PROGRAM,
                                 *words], cwd=self.folder, text=True, capture_output=True)
        self.assertEqual(result.stderr, "")
        return sorted(filter(None, result.stdout.splitlines()))

    def test_commands_options_values_and_topics(self):
        self.assertEqual(self.offers("s"), ["schema", "sweep"])
        self.assertEqual(self.offers("run", "--t"), ["--threads", "--ticks"])
        self.assertEqual(self.offers("run", "--fail-on", "w"), ["warning"])
        self.assertEqual(self.offers("run", "--ticks", ""), [])
        self.assertEqual(self.offers("explain", "double-"), ["double-gravity"])

    def test_files_of_the_right_kind(self):
        self.write("my run.h5", "")
        self.assertEqual(self.offers("run", "--resume", ""), ["spring.yaml"])
        self.assertEqual(self.offers("info", ""), ["my run.h5"])


if __name__ == "__main__":
    unittest.main()
