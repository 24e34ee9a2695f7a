"""libohaosim and the Python module, as `make install` leaves them."""

import os
import re
import shlex
import site
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from support import PROGRAM, ROOT, needs_plain_library

DECLARED = set(re.findall(r"\b(ohaosim_\w+)\(", (ROOT / "src/lib/ohaosim.h").read_text()))


def output_of(*words, **options):
    done = subprocess.run(list(map(str, words)), text=True, capture_output=True, check=False,
                          **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*words):
    output_of("make", "-C", Path(PROGRAM).parent, *words, env={**os.environ, "MAKEFLAGS": ""})


@needs_plain_library
class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.prefix = Path(folder.name)
        make("install", f"prefix={cls.prefix}")
        cls.examples = cls.prefix / "share/ohaosim/examples"

    def flags(self, *words):
        return output_of("pkg-config", *words, "ohaosim",
                         env={**os.environ, "PKG_CONFIG_PATH": self.prefix / "lib/pkgconfig"})

    def check_example(self, flags, **environment):
        output_of(*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-Wall", "-pedantic",
                  "-Werror", self.examples / "push.c", "-o", self.prefix / "push", *flags.split())
        # 20 N against 10 N of friction for a second, on 2 kg, goes 2.5 m and slides 2.5 m more.
        self.assertEqual(output_of(self.prefix / "push", env=environment).splitlines(),
                         ["The crate went 5.000 m.", "friction did -50.000 J of work.",
                          "external did 50.000 J of work."])

    def test_the_c_example_builds_with_pkg_config(self):
        self.check_example(self.flags("--cflags", "--libs"), LD_LIBRARY_PATH=self.prefix / "lib")

    def test_and_against_the_static_library(self):
        self.check_example(self.flags("--cflags", "--libs", "--static")
                           .replace("-lohaosim", "-l:libohaosim.a"))

    def test_both_libraries_export_the_header_and_nothing_else(self):
        for words in (["-D", "lib/libohaosim.so"], ["-g", "lib/libohaosim.a"]):
            listing = output_of("nm", "--defined-only", *words, cwd=self.prefix)
            self.assertEqual(set(re.findall(r"^\w+ \w (\S+)", listing, re.M)), DECLARED)

    def test_it_needs_no_hdf5_and_changes_nothing_for_the_process(self):
        used = output_of("nm", "-D", "--undefined-only", self.prefix / "lib/libohaosim.so")
        self.assertIn(" malloc", used)
        self.assertIsNone(re.search(r" (H5\w*|MPI_\w*|cairo_\w*|GOMP_\w*|setlocale|signal|"
                                    r"sigaction|mallopt|setenv|chdir|umask|setrlimit|exit|stdout)"
                                    r"\b", used))

    def test_the_man_page_has_every_function(self):
        page = (self.prefix / "share/man/man3/ohaosim.3").read_text()
        self.assertEqual(set(re.findall(r"\b(ohaosim_\w+)\(", page)), DECLARED)

    def test_the_installed_module_balances_the_pole(self):
        [module] = self.prefix.rglob("ohaosim/py.typed")
        printed = output_of(sys.executable, "-B", self.examples / "cartpole.py",
                            env={"PYTHONPATH": module.parents[1]})
        self.assertIn("Findings: none", printed)

    def test_under_its_own_prefix_python_finds_the_module_and_uninstall_leaves_nothing(self):
        searched = site.getsitepackages()
        with tempfile.TemporaryDirectory() as stage:
            places = f"DESTDIR={stage}", f"prefix={Path(searched[0]).parents[2]}"
            make("install", *places)
            printed = output_of(sys.executable, "-c", "import ohaosim; print(ohaosim.__file__)",
                                env={"PYTHONPATH": ":".join(stage + path for path in searched)})
            self.assertRegex(printed, f"^{re.escape(stage)}/.*/ohaosim/__init__.py$")
            make("uninstall", *places)
            self.assertEqual([path for path in Path(stage).rglob("*") if not path.is_dir()], [])


if __name__ == "__main__":
    unittest.main()
