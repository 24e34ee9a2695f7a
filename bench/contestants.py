"""How ohaosim and its peers are run on each kind of scene, and what a run of each gives back."""

import csv
import hashlib
import json
import math
import os
import shutil
import string
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from terrain import write_terrain

MOST_ITERATIONS = 2000  # that a peer may take over a cloth
MOST_SUBSTEPS = 64  # into which a peer may divide a tick of a net
MOST_FORCE_ERROR = 1.8e-3
PEER_SWEEP_RUNS = 400  # spread evenly over ours
FAILED = 1  # our exit status after a warning or an `expect` entry that does not hold
UNSUPPORTED = 3  # a peer's, for a scene that it cannot represent

Report = dict[str, Any]


class Forfeit(Exception):
    """The scene has no figures to show."""


class Unsupported(Forfeit):
    """The peer cannot represent the scene."""


@dataclass(frozen=True)
class Result:
    seconds: float  # for each tick, or for each run of a sweep
    quality: str = ""
    fingerprint: str = ""  # ours, which no thread count may change
    faults: tuple[str, ...] = ()  # why this run of ours does not count


def rounded(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


class QualityFormatter(string.Formatter):
    """Adds the format `mm`, for a length in metres."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "mm":
            return rounded(round(1e3 * value, 4), 2)
        return format(value, format_spec)


def environment() -> dict[str, str]:
    """Without glibc's mask of CPU features, under which ohaosim takes its portable kernels."""
    tunables = os.environ.get("GLIBC_TUNABLES", "").split(":")
    kept = (tunable for tunable in tunables if not tunable.startswith("glibc.cpu.hwcaps="))
    return {**os.environ, "GLIBC_TUNABLES": ":".join(kept)}


def launch(*command: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, stdout=subprocess.PIPE, env=environment(), check=False)


def report_of(done: subprocess.CompletedProcess[bytes], tolerated: int = 0) -> Report:
    if done.returncode not in (0, tolerated):
        raise Forfeit(f"exit status {done.returncode} from {' '.join(map(str, done.args[:9]))}")
    report: Report = json.loads(done.stdout)
    return report


def describe_miss(entry: Report) -> str:
    """Of an `expect` entry that does not hold."""
    def terms(*keys: str) -> str:
        return " ".join(f"{key} {entry[key]}" for key in keys if key in entry)

    if "value" not in entry:
        return f"expected {terms('finding', 'findings')}"
    reduction = f"the {entry['over']} of " if "over" in entry else ""
    return (f"{reduction}{entry['value']} is {number_of(entry['got']):.3g}, "
            f"not {terms('equals', 'within', 'above', 'below')}")


def faults_of(report: Report) -> tuple[str, ...]:
    return (*(f"{finding['severity']} {finding['code']} at tick {finding['tick']}"
              for finding in report["findings"] if finding["severity"] != "note"),
            *(describe_miss(entry) for entry in report["expectations"] if not entry["passed"]))


def number_of(value: float | None) -> float:
    """JSON has null for what is not finite."""
    return math.nan if value is None else value


def figures_of(report: Report) -> list[float]:
    figures = [*(entry["got"] for entry in report.get("expectations", ())),
               *report.get("metrics", {}).values(),
               *([report["force_error"]] if "force_error" in report else [])]
    return [number_of(figure) for figure in figures]


class Contest:
    """A scene that is timed by the tick.

    `quality` is a format for its figures, in their order. It may also take a metric by name.
    `settings` are KEY=VALUE words that change the scene for all who run it.
    """

    def __init__(self, build: Path, scene: Path, quality: str, scratch: Path,
                 settings: Sequence[str] = ()) -> None:
        self.build, self.scene, self.quality, self.scratch = build, scene, quality, scratch
        self.settings = settings
        self.last: Report = {}  # of our latest run, which comes before any peer's

    def describe(self, report: Report) -> str:
        figures = figures_of(report)
        metrics = {name: number_of(value) for name, value in report.get("metrics", {}).items()}
        return QualityFormatter().format(self.quality, *figures, **metrics) if figures else ""

    def show(self, seconds: float) -> str:
        return rounded(1e3 * seconds, 3)

    def launch_ours(self, command: str,
                    *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
        return launch(self.build / "ohaosim", command, self.scene, "--json", *arguments,
                      *(word for setting in self.settings for word in ("--set", setting)))

    def run_ours(self, threads: int) -> Result:
        done = self.launch_ours("run", "-o", "/dev/null", "--threads", str(threads))
        self.last = report_of(done, tolerated=FAILED)
        faults = faults_of(self.last)
        if self.last["stop_reason"] != "end":
            raise Forfeit("; ".join([f"it stopped at tick {self.last['ticks']}", *faults]))
        return Result(self.last["step_seconds"] / self.last["ticks"],
                      self.describe(self.last), self.last["state_hash"], faults)

    def peer_words(self) -> Sequence[str]:
        """What ends a peer's command."""
        return self.settings

    def peer_report(self, peer: str, *arguments: str, judged: bool = True) -> Report:
        done = launch(self.build / "bench" / peer, self.scene, *([] if judged else ["--time-only"]),
                      *arguments, *self.peer_words())
        if done.returncode == UNSUPPORTED:
            raise Unsupported(f"{peer} cannot represent the scene")
        return report_of(done)

    def run_peer(self, peer: str, judged: bool) -> Result:
        report = self.peer_report(peer, judged=judged)
        return Result(report["seconds"] / self.last["ticks"], self.describe(report))


class Robot(Contest):
    """The scene only imports the MJCF file of its own name, which the peer reads for itself."""

    def peer_words(self) -> Sequence[str]:
        return ["--mjcf", str(self.scene.with_suffix(".xml")), *self.settings]


class OnTerrain(Contest):
    """A copy of the scene is run, beside the mesh that is made for it."""

    def __init__(self, build: Path, scene: Path, quality: str, scratch: Path,
                 settings: Sequence[str] = ()) -> None:
        folder = shutil.copytree(scene.parents[1], scratch / "scenes") / scene.parent.name
        folder.chmod(0o700)  # the source may be read-only
        write_terrain(folder / "terrain.obj")
        super().__init__(build, folder / scene.name, quality, scratch, settings)


class Net(Contest):
    """The peer divides the tick as finely as it must for its widest gap to be no more than ours."""

    def __init__(self, build: Path, scene: Path, quality: str, scratch: Path,
                 settings: Sequence[str] = ()) -> None:
        super().__init__(build, scene, quality, scratch, settings)
        self.substeps: dict[str, int] = {}

    def run_peer(self, peer: str, judged: bool) -> Result:
        """Rises to it from below, since the gap falls no faster than the square of the step."""
        known = peer in self.substeps
        substeps = self.substeps.get(peer, 1)
        while substeps <= MOST_SUBSTEPS:
            report = self.peer_report(peer, "--substeps", str(substeps), judged=not known)
            excess = 0 if known else figures_of(report)[0] / figures_of(self.last)[0]
            if excess <= 1:
                self.substeps[peer] = substeps
                return Result(report["seconds"] / self.last["ticks"],
                              f"{self.describe(report)} at {substeps} sub-steps")
            substeps = math.ceil(substeps * math.sqrt(excess))
        print(f"{peer} does not reach our gap in {MOST_SUBSTEPS} sub-steps", file=sys.stderr)
        raise Unsupported


class Cloth(Contest):
    """The peer iterates as much as it must to keep to the scene's limit on the stretch."""

    iterations = 0

    def search(self, peer: str) -> Report:
        """Rises to it from below, since the stretch falls no faster than the iterations grow."""
        iterations = 50
        while iterations <= MOST_ITERATIONS:
            report = self.peer_report(peer, "--iterations", str(iterations))
            stretch = report["expectations"][0]
            if stretch["passed"]:
                self.iterations = iterations
                return report
            iterations = math.ceil(iterations * max(stretch["got"] / stretch["below"], 1.02))
        raise Forfeit(f"{peer} stretches too far even at {MOST_ITERATIONS} iterations")

    def run_peer(self, peer: str, judged: bool) -> Result:
        report = (self.peer_report(peer, "--iterations", str(self.iterations), judged=judged)
                  if self.iterations else self.search(peer))
        return Result(report["seconds"] / self.last["ticks"],
                      f"{self.describe(report)} at {self.iterations} iterations")


class Gravity(Contest):
    """The quality is the error of the forces, against a direct sum."""

    error: float | None = None

    def run_ours(self, threads: int) -> Result:
        result = super().run_ours(threads)
        if self.error is None:
            self.error = float(self.peer_report("force_error")["force_error"])
        if self.error > MOST_FORCE_ERROR:
            raise Forfeit(f"the force error is {self.error:.2e}, above {MOST_FORCE_ERROR:.1e}")
        return replace(result, quality=self.quality.format(self.error))


class Sweep(Contest):
    """A sweep of one key, timed by the run. Ours is the whole command, with a job for a thread.

    The settings may change only the values that are swept, which a peer is given one by one.
    """

    assignments: Sequence[str] = ()

    def show(self, seconds: float) -> str:
        return f"{1 / seconds:.0f} runs/s"

    def run_ours(self, threads: int) -> Result:
        table, listing = self.scratch / "sweep.h5", self.scratch / "sweep.csv"
        table.unlink(missing_ok=True)
        listing.unlink(missing_ok=True)
        start = time.perf_counter()
        report = report_of(self.launch_ours("sweep", "-o", table, "--csv", listing,
                                            "--jobs", str(threads), "--fail-on", "warning"))
        seconds = time.perf_counter() - start
        rows = list(csv.DictReader(listing.read_text().splitlines()))
        (key,) = report["parameters"]
        stride = max(1, len(rows) // PEER_SWEEP_RUNS)
        self.assignments = [f"{key}={row[key]}" for row in reversed(rows[::-stride])]
        return Result(seconds / len(rows),
                      self.quality.format(*(float(rows[-1][name]) for name in report["metrics"])),
                      hashlib.sha256(table.read_bytes()).hexdigest())

    def peer_words(self) -> Sequence[str]:
        return ["--sweep", *self.assignments]

    def run_peer(self, peer: str, judged: bool) -> Result:
        report = self.peer_report(peer, judged=judged)
        return Result(report["seconds"] / len(self.assignments), self.describe(report))
