"""The folders of src are layers, in the order in which docs/architecture.md lists them."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from support import PROGRAM, ROOT

ORDER = re.findall(r"^\| `(src/[\w/]+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
FILES = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "src").rglob("*.[ch]"))
INCLUDES = {file: ["src/" + name for name in
                   re.findall(r'^#include "(.+)"', (ROOT / file).read_text(), re.M)]
            for file in FILES}
SOLVER = ("src/sim/collision", "src/sim/constraints", "src/sim/solver", "src/sim/dynamics")


def layer(file):
    return ORDER.index(os.path.dirname(file))


def reached_from(file):
    reached = {file}
    while more := {name for each in reached for name in INCLUDES[each]} - reached:
        reached |= more
    return reached


class Layers(unittest.TestCase):
    def test_the_manual_lists_each_folder_once(self):
        self.assertEqual(sorted(ORDER), sorted({os.path.dirname(file) for file in FILES}))

    def test_nothing_lies_loose(self):
        self.assertFalse({"src", "src/sim", "src/io"} & set(ORDER))

    def test_a_folder_includes_only_those_before_it(self):
        self.assertEqual([(file, name) for file in FILES for name in INCLUDES[file]
                          if layer(name) > layer(file)], [])

    def test_a_folder_calls_only_those_before_it(self):
        objects = [str(Path(file).with_suffix(".o")) for file in FILES if file.endswith(".c")]
        build = Path(PROGRAM).parent
        listing = subprocess.run([os.environ.get("NM", "nm"), "-A", "-g", "-P",
                                  *(name for name in objects if (build / name).exists())],
                                 cwd=build, text=True, capture_output=True, check=True).stdout
        symbols = re.findall(r"^(\S+): ([a-z]\w*) (\w)", listing, re.M)
        homes = {symbol: file for file, symbol, kind in symbols if kind in "TDRB"}
        calls = [(file, symbol) for file, symbol, kind in symbols
                 if kind == "U" and symbol in homes]
        self.assertGreater(len(calls), 1000)
        self.assertEqual([call for call in calls if layer(homes[call[1]]) > layer(call[0])], [])

    def test_no_layer_below_the_world_knows_of_it(self):
        self.assertEqual([file for file in FILES if layer(file) < ORDER.index("src/sim/world")
                          and re.search(r"struct world\b", (ROOT / file).read_text())], [])

    def test_only_the_engine_sees_the_solver(self):
        self.assertEqual([(file, name) for file in FILES if not file.startswith("src/sim/")
                          for name in reached_from(file) if name.startswith(SOLVER)], [])


if __name__ == "__main__":
    unittest.main()
