"""How ohaosim and its peers are run on each kind of scene, and what a run of each gives back."""

import bisect
import csv
import hashlib
import json
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MOST_ITERATIONS = 127  # that a peer may take over a cloth
MOST_FORCE_ERROR = 1.8e-3
PEER_SWEEP_RUNS = 400  # spread evenly over ours

Report = dict[str, Any]


class Forfeit(Exception):
    """The scene's figures would not count."""


@dataclass(frozen=True)
class Result:
    seconds: float  # for each tick, or for each run of a sweep
    quality: str = ""
    fingerprint: str = ""  # ours, which no thread count may change


def report_of(*command: str | Path) -> Report:
    """A run of ours whose `expect` fails exits 1, and so does not count."""
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode:
        raise Forfeit(f"exit status {done.returncode} from {' '.join(map(str, command[:9]))}")
    report: Report = json.loads(done.stdout)
    return report


def figures_of(report: Report) -> list[float]:
    return [*(entry["got"] for entry in report.get("expectations", ())),
            *report.get("metrics", {}).values(),
            *([report["force_error"]] if "force_error" in report else [])]


class Contest:
    """A scene that is timed by the tick. `quality` is a format for its figures, in their order."""

    def __init__(self, build: Path, scene: Path, quality: str, scratch: Path) -> None:
        self.build, self.scene, self.quality, self.scratch = build, scene, quality, scratch
        self.last: Report = {}  # of our latest run, which comes before any peer's

    def describe(self, figures: Sequence[float]) -> str:
        return self.quality.format(*figures) if figures else ""

    def show(self, seconds: float) -> str:
        return f"{1e3 * seconds:.2f} ms/tick"

    def run_ours(self, threads: int) -> Result:
        self.last = report_of(self.build / "ohaosim", "run", self.scene, "-o", "/dev/null",
                              "--json", "--threads", str(threads))
        return Result(self.last["step_seconds"] / self.last["ticks"],
                      self.describe(figures_of(self.last)), self.last["state_hash"])

    def peer_report(self, peer: str, *arguments: str, judged: bool = True) -> Report:
        return report_of(self.build / "bench" / peer, self.scene,
                         *([] if judged else ["--time-only"]), *arguments)

    def run_peer(self, peer: str, judged: bool) -> Result:
        report = self.peer_report(peer, judged=judged)
        return Result(report["seconds"] / self.last["ticks"], self.describe(figures_of(report)))


class Cloth(Contest):
    """The peer iterates as much as it must to match our quality."""

    iterations = 0

    def fewest_iterations(self, peer: str) -> int:
        """At which no figure of the peer's is above ours, given that more never do worse."""
        def suffice(iterations: int) -> bool:
            theirs = figures_of(self.peer_report(peer, "--iterations", str(iterations)))
            return all(their <= our for their, our in zip(theirs, figures_of(self.last)))

        fewest = bisect.bisect_left(range(MOST_ITERATIONS + 1), True, lo=1, key=suffice)
        if fewest > MOST_ITERATIONS:
            raise Forfeit(f"{peer} is still worse than ohaosim at {MOST_ITERATIONS} iterations")
        return fewest

    def run_peer(self, peer: str, judged: bool) -> Result:
        self.iterations = self.iterations or self.fewest_iterations(peer)
        report = self.peer_report(peer, "--iterations", str(self.iterations), judged=judged)
        return Result(report["seconds"] / self.last["ticks"],
                      f"{self.describe(figures_of(report))} at {self.iterations} iterations")


class Gravity(Contest):
    """The quality is the error of the forces, against a direct sum."""

    error: float | None = None

    def run_ours(self, threads: int) -> Result:
        result = super().run_ours(threads)
        if self.error is None:
            self.error = float(self.peer_report("force_error")["force_error"])
        if self.error > MOST_FORCE_ERROR:
            raise Forfeit(f"the force error is {self.error:.2e}, above {MOST_FORCE_ERROR:.1e}")
        return Result(result.seconds, self.describe([self.error]), result.fingerprint)


class Sweep(Contest):
    """A sweep of one key, timed by the run. Ours is the whole command, with a job for a thread."""

    assignments: Sequence[str] = ()

    def show(self, seconds: float) -> str:
        return f"{1 / seconds:.0f} runs/s"

    def run_ours(self, threads: int) -> Result:
        table, listing = self.scratch / "sweep.h5", self.scratch / "sweep.csv"
        table.unlink(missing_ok=True)
        listing.unlink(missing_ok=True)
        start = time.perf_counter()
        report = report_of(self.build / "ohaosim", "sweep", self.scene, "-o", table,
                           "--csv", listing, "--json", "--jobs", str(threads))
        seconds = time.perf_counter() - start
        rows = list(csv.DictReader(listing.read_text().splitlines()))
        (key,) = report["parameters"]
        stride = max(1, len(rows) // PEER_SWEEP_RUNS)
        self.assignments = [f"{key}={row[key]}" for row in reversed(rows[::-stride])]
        return Result(seconds / len(rows),
                      self.describe([float(rows[-1][name]) for name in report["metrics"]]),
                      hashlib.sha256(table.read_bytes()).hexdigest())

    def run_peer(self, peer: str, judged: bool) -> Result:
        report = self.peer_report(peer, "--sweep", *self.assignments, judged=judged)
        return Result(report["seconds"] / len(self.assignments), self.describe(figures_of(report)))
