"""Runs the built program in a temporary folder, as a user would."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("OHAOSIM", str(ROOT / "ohaosim"))

# Lets Open MPI start more ranks than there are CPUs, as any user, with no network.
MPI_ENVIRONMENT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
                   "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_pml": "ob1",
                   "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_btl": "self,vader",
                   "OMPI_MCA_oob_tcp_if_include": "lo"}

SPRING = """\
params: {k: 100}
world: {gravity: [0, 0, 0], duration: 1}
bodies:
  - {name: a, mass: 1, shape: {type: sphere, radius: 0.1}}
  - {name: b, mass: 3, shape: {type: sphere, radius: 0.1}, position: [1.1, 0, 0]}
forces:
  - {name: link, type: spring, a: a, b: b, stiffness: k, rest_length: 1}
metrics:
  longest: {value: "distance(a, b)", over: max}
  path: {value: a.position.x, every: 0.25}
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("spring.yaml", SPRING)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def call(self, *words, status=0, **options):
        result = subprocess.run([PROGRAM, *map(str, words)], cwd=self.folder, text=True,
                                capture_output=True, check=False, **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def report(self, *words, **options):
        return json.loads(self.call(*words, "--json", **options).stdout)

    def hash_of(self, *words, **options):
        return self.report("run", *words, "-o", "/dev/null", **options)["state_hash"]
