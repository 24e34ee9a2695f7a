"""Measures how ohaosim's time and memory grow with a scene, and prints each beside its limit.

It exits 1 if a figure is over its limit. docs/speed.md gives the method.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

SCENES = Path(__file__).resolve().parent / "scenes"
MOST_GROWTH = 1.5
DISCARD = ("-o", "/dev/null")
RECORD = ("-o", "result.h5")


@dataclass(frozen=True)
class Figure:
    title: str
    value: float
    limit: float
    unit: str
    detail: str = ""


@dataclass(frozen=True)
class Outcome:
    seconds: float  # from start to exit
    peak_megabytes: float
    report: dict[str, Any]

    @property
    def step_seconds(self) -> float:
        """A sweep reports none, and counts whole."""
        return float(self.report.get("step_seconds", self.seconds))


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    rounds: int

    def launch(self, *arguments: str | Path) -> Outcome:
        """A scene's `expect` is for its own size and length, so a run may fail it, and exit 1."""
        start = time.perf_counter()
        with subprocess.Popen([self.program, *arguments, "--json"], cwd=self.folder,
                              stdout=subprocess.PIPE) as child:
            assert child.stdout
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.perf_counter() - start
            child.returncode = os.waitstatus_to_exitcode(status)
        (self.folder / RECORD[1]).unlink(missing_ok=True)
        if child.returncode not in (0, 1):
            sys.exit(f"{child.args!r} ended with status {child.returncode}")
        report = json.loads(output)
        if report.get("stop_reason", "end") != "end":
            sys.exit(f"{child.args!r} stopped early: {report['stop_reason']}")
        return Outcome(seconds, usage.ru_maxrss * 1024 / 1e6, report)

    def run(self, scene: str, *options: str) -> Outcome:
        return self.launch("run", SCENES / f"{scene}.yaml", "--threads", "1", *options)

    def sweep(self, runs: int, *options: str) -> Outcome:
        return self.launch("sweep", SCENES / "small.yaml", "--jobs", "1", *RECORD,
                           "--vary", f"speed=1.9:2.1:{runs}", *options)


def growth(bench: Bench, title: str, measure: Callable[[int], Outcome],
           sizes: tuple[int, int], count: Callable[[int], int] = int) -> Figure:
    """`count` gives the number of bodies, or of runs, at a size."""
    rounds = [[measure(size).step_seconds / count(size) for size in sizes]
              for _ in range(bench.rounds)]
    detail = ", ".join(f"{1e3 * statistics.median(costs):.3g} ms each of {count(size)}"
                       for size, costs in zip(sizes, zip(*rounds)))
    ratio = statistics.median(large / small for small, large in rounds)
    return Figure(title, ratio, MOST_GROWTH, "x", detail)


def scene_growth(bench: Bench, scene: str, param: str, sizes: tuple[int, int],
                 count: Callable[[int], int], ticks: int) -> Iterator[Figure]:
    def measure(size: int) -> Outcome:
        return bench.run(scene, "--set", f"{param}={size}", "--ticks", str(ticks), *DISCARD)

    yield growth(bench, f"{scene}: time per body", measure, sizes, count)


def sweep_growth(bench: Bench) -> Iterator[Figure]:
    yield growth(bench, "small: time per run", bench.sweep, (2000, 20000))
    yield growth(bench, "small: time per body",
                 lambda pairs: bench.sweep(1000, "--set", f"pairs={pairs}"),
                 (1, 10), lambda pairs: 2 * pairs)


def peak_memory(bench: Bench) -> Iterator[Figure]:
    """By tick 150 the last layer has landed, and the pile has about all its contacts."""
    outcome = bench.run("pile", "--set", "side=100", "--ticks", "150", *RECORD)
    yield Figure("pile of 100,000: peak memory", outcome.peak_megabytes, 1000, "MB")


def listed_bodies(count: int) -> Iterator[dict[str, Any]]:
    """Made one at a time: a child's peak memory is never less than its parent's."""
    shapes = [{"type": "sphere", "radius": 0.5}, {"type": "box", "size": [0.8, 0.8, 0.8]},
              {"type": "capsule", "radius": 0.25, "height": 1}]
    for i in range(count):
        yield {"name": f"body_{i}", "mass": 1 + i % 7 / 4, "shape": shapes[i % 3],
               "position": [1.2 * (i % 100), 1 + 1.2 * (i // 10000), 1.2 * (i // 100 % 100)],
               "velocity": [0.1, -1, 0.2]}


def write_json(path: Path, bodies: Iterator[dict[str, Any]]) -> None:
    with path.open("w") as file:
        file.write(f'{{"bodies": [\n{json.dumps(next(bodies))}')
        file.writelines(f",\n{json.dumps(body)}" for body in bodies)
        file.write("]}\n")


def write_yaml(path: Path, bodies: Iterator[dict[str, Any]]) -> None:
    with path.open("w") as file:
        file.write("bodies:\n")
        for body in bodies:
            lines = (f"{key}: {json.dumps(value)}\n" for key, value in body.items())
            file.write("  - " + "    ".join(lines))


def loading(bench: Bench) -> Iterator[Figure]:
    for name, write in (("JSON", write_json), ("YAML", write_yaml)):
        path = bench.folder / f"list.{name.lower()}"
        write(path, listed_bodies(100_000))
        seconds = statistics.median(bench.launch("run", path, "--ticks", "0", *DISCARD).seconds
                                    for _ in range(bench.rounds))
        yield Figure(f"loading 100,000 bodies: {name}", seconds, 3, "s",
                     f"{path.stat().st_size / 1e6:.0f} MB")


def recording(bench: Bench) -> Iterator[Figure]:
    pairs = [(bench.run("pile", *DISCARD), bench.run("pile", *RECORD))
             for _ in range(2 * bench.rounds + 1)]
    added = statistics.median(kept.seconds / bare.seconds - 1 for bare, kept in pairs)
    per_frame = statistics.median(
        (kept.seconds - kept.step_seconds - (bare.seconds - bare.step_seconds))
        / (kept.report["ticks"] + 1) for bare, kept in pairs)
    yield Figure("pile: recording every frame adds", 100 * added, 15, "%",
                 f"{1e3 * per_frame:.2f} ms a frame outside the step")


def memory_over_ticks(bench: Bench) -> Iterator[Figure]:
    """The shorter run is long enough to fill every buffer. The limit allows for the allocator."""
    for scene, options, ticks in (("pile", ("--set", "side=8"), 600), ("small", (), 100_000)):
        short, long = (bench.run(scene, *options, "--ticks", str(count), *RECORD).peak_megabytes
                       for count in (ticks, 10 * ticks))
        yield Figure(f"{scene}: memory at 10 x the ticks", long / short, 1.05, "x",
                     f"{short:.1f} MB at {ticks}, {long:.1f} MB at {10 * ticks}")


def start_to_exit(bench: Bench) -> Iterator[Figure]:
    seconds = statistics.median(bench.launch("run", SCENES / "small.yaml", *RECORD).seconds
                                for _ in range(51))
    yield Figure("two bodies: start to exit", 1e3 * seconds, 30, "ms")


PARTS: dict[str, Callable[[Bench], Iterator[Figure]]] = {
    "pyramid": partial(scene_growth, scene="pyramid", param="rows", sizes=(40, 128),
                       count=lambda rows: rows * (rows + 1) // 2, ticks=600),
    "pile": partial(scene_growth, scene="pile", param="side", sizes=(20, 64),
                    count=lambda side: 10 * side**2, ticks=300),
    "net": partial(scene_growth, scene="net", param="side", sizes=(50, 159),
                   count=lambda side: side**2, ticks=60),
    "small": sweep_growth,
    "tree": partial(scene_growth, scene="tree", param="n", sizes=(100_000, 1_000_000),
                    count=int, ticks=2),
    "memory": peak_memory,
    "load": loading,
    "record": recording,
    "ticks": memory_over_ticks,
    "start": start_to_exit,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds ohaosim")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=1, help="take the median of so many")
    arguments = parser.parse_intermixed_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"unknown part {unknown[0]}; choose from {', '.join(PARTS)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")

    build = arguments.build.resolve()
    missed = False
    # Beside the build, since a temporary folder may be in memory, where writing costs less.
    with tempfile.TemporaryDirectory(prefix="scale.", dir=build) as folder:
        bench = Bench(build / "ohaosim", Path(folder), arguments.rounds)
        for part in arguments.parts or PARTS:
            for figure in PARTS[part](bench):
                over = figure.value > figure.limit
                missed |= over
                print(f"{figure.title:34} {figure.value:7.2f} {figure.unit:2}  "
                      f"limit {figure.limit:<4g}  {'OVER' if over else 'ok':4}  {figure.detail}"
                      .rstrip(), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
