"""How many threads a command starts, and where they may run, under the variables of a cluster."""

import json
import os
import subprocess
import unittest
from pathlib import Path

from support import PROGRAM, CommandTest

CPUS = os.sched_getaffinity(0)
BINDING = {"OMP_PROC_BIND": "true", "OMP_PLACES": "cores"}

# Its bodies give work to several threads, and its report is longer than a pipe holds.
SCENE = {"world": {"ticks": 2},
         "bodies": [{"repeat": {"i": 4096}, "mass": 1, "position": ["i", 0, 0]}],
         "metrics": {f"m{i}_{'x' * 50}": "t" for i in range(2000)}}
RUN = ("run", "scene.json")
SWEEP = ("sweep", "scene.json", "--vary=world.seed=1,2")


class Threads(CommandTest):
    def threads_of(self, *words, cpus=CPUS, **variables):
        """The CPUs that each thread may use, while the finished command waits to print."""
        self.write("scene.json", json.dumps(SCENE))
        env = {name: value for name, value in os.environ.items() if not name.startswith("OMP_")}
        with subprocess.Popen([PROGRAM, *words, "--json", "-o", "/dev/null"], cwd=self.folder,
                              env={**env, **variables}, stdout=subprocess.PIPE, bufsize=0,
                              pipesize=4096,
                              preexec_fn=lambda: os.sched_setaffinity(0, cpus)) as process:
            self.assertEqual(process.stdout.read(1), b"{")
            threads = [os.sched_getaffinity(int(task.name))
                       for task in Path(f"/proc/{process.pid}/task").iterdir()]
            process.stdout.read()
        self.assertEqual(process.returncode, 0)
        return threads

    def jobs_of(self, *words, **options):
        return len(self.threads_of(*SWEEP, *words, **options)) - 1  # one writes the table

    def test_the_default_is_the_cpus_that_the_process_may_use(self):
        for count in {1, min(2, len(CPUS))}:
            cpus = set(sorted(CPUS)[:count])
            self.assertEqual(len(self.threads_of(*RUN, cpus=cpus)), count)
            self.assertEqual(self.jobs_of(cpus=cpus), count)
            self.assertEqual(self.jobs_of(cpus=cpus, OMP_NUM_THREADS="64"), count)

    def test_omp_num_threads_lowers_the_default(self):
        self.assertEqual(len(self.threads_of(*RUN, OMP_NUM_THREADS="1")), 1)
        self.assertEqual(self.jobs_of(OMP_NUM_THREADS="1,2"), 1)

    def test_an_option_wins_over_omp_num_threads(self):
        self.assertEqual(len(self.threads_of(*RUN, "--threads=3", OMP_NUM_THREADS="1")), 3)
        self.assertEqual(self.jobs_of("--jobs=3", OMP_NUM_THREADS="1"), 3)

    def test_openmp_binding_confines_no_thread(self):
        for variables in [BINDING, *({name: value} for name, value in BINDING.items())]:
            with self.subTest(**variables):
                self.assertEqual(self.threads_of(*RUN, "--threads=2", **variables), [CPUS] * 2)
                self.assertEqual(self.threads_of(*SWEEP, **variables), [CPUS] * (len(CPUS) + 1))


if __name__ == "__main__":
    unittest.main()
