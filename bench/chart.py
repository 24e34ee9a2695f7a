"""Draws error against time for ohaosim at several accuracies, and each peer at several sub-steps.

Run it by `make bench-chart`. docs/speed.md has the method.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compare import PEERS, SCENES, print_table
from contestants import Contest, Forfeit, figures_of, rounded
from svg_plot import Curve, Panel, Point, draw

ACCURACIES = ("1e-2", "1e-3", "3e-4", "1e-4")
SUBSTEPS = (1, 2, 4, 8, 16, 32)
ROUNDS, ROUND_SECONDS = 3, 0.2  # a run that takes longer than this is not repeated
CURVE_SECONDS = 2.5  # a run that takes longer than this ends its curve
COLOURS = {"ohaosim": "#000000", "box3d": "#0072b2", "jolt": "#d55e00", "mujoco": "#009e73",
           "bullet": "#cc79a7", "ode": "#b08800"}


@dataclass(frozen=True)
class Subject:
    scene: str
    settings: Sequence[str]
    title: str
    error: str  # the scene's first `expect` value
    peers: Sequence[str]


SUBJECTS = (
    Subject("moving/bin", (), "bin: 60 boxes, 5 s", "Deepest overlap",
            ("box3d", "jolt", "mujoco", "bullet", "ode")),
    Subject("net", ("side=12", "world.ticks=180"), "net: 12 × 12 knots, 3 s", "Widest gap",
            ("box3d", "jolt", "bullet", "ode")),
)


@dataclass(frozen=True)
class Run:
    seconds: float
    ticks: int
    error: float
    warned: bool = False


def run_ours(create: Callable[[Sequence[str]], Contest], accuracy: str) -> Run:
    contest = create([f"world.solver.accuracy={accuracy}"])
    contest.run_ours(1)
    report = contest.last
    return Run(report["step_seconds"], report["ticks"], figures_of(report)[0],
               any(finding["severity"] != "note" for finding in report["findings"]))


def run_peer(contest: Contest, peer: str, substeps: int, ticks: int) -> Run:
    report = contest.peer_report(peer, "--substeps", str(substeps))
    return Run(report["seconds"], ticks, figures_of(report)[0])


def trace(runs: dict[str, Callable[[], Run]]) -> Iterator[Point]:
    """A point for each run, by its label, in milliseconds a tick and millimetres."""
    for label, run in runs.items():
        try:
            first = run()
        except Forfeit as reason:
            print(f"A point is left out: {reason}", file=sys.stderr)
            continue
        repeats = ROUNDS - 1 if first.seconds < ROUND_SECONDS else 0
        seconds = statistics.median([first.seconds, *(run().seconds for _ in range(repeats))])
        yield Point(1e3 * seconds / first.ticks, 1e3 * first.error, label, first.warned)
        if seconds > CURVE_SECONDS:
            return


def measure(subject: Subject, built: Sequence[str], scratch: Path) -> Panel:
    def create(settings: Sequence[str]) -> Contest:
        return Contest(Path.cwd(), SCENES / f"{subject.scene}.yaml", "", scratch,
                       [*subject.settings, *settings])

    contest = create(())
    contest.run_ours(1)  # a peer does not report its ticks
    ticks = contest.last["ticks"]
    curves = [Curve("ohaosim", COLOURS["ohaosim"],
                    list(trace({each: partial(run_ours, create, each) for each in ACCURACIES})))]
    for peer in subject.peers:
        if peer in built:
            points = trace({str(n): partial(run_peer, contest, peer, n, ticks) for n in SUBSTEPS})
            curves.append(Curve(PEERS[peer][0], COLOURS[peer], list(points)))
    print_table([[subject.title, "Accuracy or sub-steps", "ms a tick", f"{subject.error}, mm"],
                 *([curve.name, point.label + (", with a warning" if point.hollow else ""),
                    rounded(point.x, 3), rounded(point.y, 2)]
                   for curve in curves for point in curve.points)])
    return Panel(subject.title, "Time for a tick (ms)", f"{subject.error} (mm)", curves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path, help="the SVG file to write")
    parser.add_argument("--built", required=True, help="the peers' programs, which make lists")
    arguments = parser.parse_args()
    built = [Path(program).name for program in arguments.built.split()]
    with tempfile.TemporaryDirectory() as scratch:
        panels = [measure(subject, built, Path(scratch)) for subject in SUBJECTS]
    arguments.picture.write_text(draw(panels), encoding="utf-8")


if __name__ == "__main__":
    main()
