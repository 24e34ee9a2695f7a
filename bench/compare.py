"""Times ohaosim beside its peers, in turns, and prints the medians and their ratios.

usage: compare.py BUILD_FOLDER [SCENE]...
"""

import bisect
import json
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROUNDS = 5
TIMED_THREADS = (1, 2)
UNTIMED_THREADS = (3,)  # run once, for the state hash
MOST_ITERATIONS = 127
SCENES = Path(__file__).parent / "scenes"

Report = dict[str, Any]


@dataclass(frozen=True)
class Match:
    scene: str
    peer: str
    peer_arguments: tuple[str, ...] = ()
    equal_quality: bool = False  # the peer iterates as much as it must to match ours


MATCHES = [
    Match("cluster", "pair_loop", ("0.01",)),
    Match("pyramid", "bullet"),
    Match("pile", "bullet"),
    Match("net", "bullet"),
    Match("cloth", "bullet", equal_quality=True),
]
PACKAGES = {"bullet": "libbullet-dev"}


def report_of(*command: str | Path) -> Report:
    """A run of ours whose `expect` fails exits 1, and so stops the benchmark."""
    report: Report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return report


def quality_of(report: Report) -> str:
    figures = [f"{entry['value']} {entry['got']:.3g}"
               for entry in report["expectations"] if "value" in entry]
    return "; ".join(figures) or f"kinetic energy {report['energy']['kinetic']:.10g} J"


def check_hashes(scene: str, reports: Sequence[Report]) -> None:
    hashes = {report["state_hash"] for report in reports}
    if len(hashes) > 1:
        sys.exit(f"{scene}: the state hash varies between runs or thread counts: {sorted(hashes)}")


def fewest_iterations(peer: Sequence[str | Path], ours: Report) -> int:
    """At which no `expect` value of the peer's is above ours, given that more never do worse."""
    def suffice(iterations: int) -> bool:
        theirs = report_of(*peer, "--iterations", str(iterations))
        return all(their["got"] <= our["got"]
                   for their, our in zip(theirs["expectations"], ours["expectations"]))

    fewest = bisect.bisect_left(range(MOST_ITERATIONS + 1), True, lo=1, key=suffice)
    if fewest > MOST_ITERATIONS:
        sys.exit(f"{peer[0]} is still worse than ohaosim at {MOST_ITERATIONS} iterations")
    return fewest


def play(match: Match, build: Path) -> None:
    scene = SCENES / f"{match.scene}.yaml"
    peer = build / "bench" / match.peer
    if not peer.exists():
        package = PACKAGES.get(match.peer)
        advice = f"; install {package} and run ./configure again" if package else ""
        print(f"{match.scene}: skipped, as {match.peer} is not built{advice}")
        return
    ours = (build / "ohaosim", "run", scene, "-o", "/dev/null", "--json", "--threads")
    timed = {f"ohaosim, {count} thread{'s' * (count > 1)}": (*ours, str(count))
             for count in TIMED_THREADS}
    our_reports = [report_of(*ours, str(count)) for count in UNTIMED_THREADS]
    theirs: list[str | Path] = [peer, scene, *match.peer_arguments]
    title = match.scene
    if match.equal_quality:
        iterations = fewest_iterations(theirs, our_reports[0])
        theirs += ["--iterations", str(iterations)]
        title += f", with {match.peer} at {iterations} iterations"
    commands: dict[str, Sequence[str | Path]] = {match.peer: theirs, **timed}
    rounds = [{name: report_of(*command) for name, command in commands.items()}
              for _ in range(ROUNDS)]
    our_reports += [each[name] for each in rounds for name in timed]
    check_hashes(match.scene, our_reports)

    ticks = our_reports[0]["ticks"]
    print(title)
    for name in commands:
        seconds = statistics.median(each[name]["step_seconds"] for each in rounds)
        ratio = statistics.median(each[match.peer]["step_seconds"] / each[name]["step_seconds"]
                                  for each in rounds)
        quality = rounds[0][name].get("quality") or quality_of(rounds[0][name])
        print(f"  {name:20} {1e3 * seconds / ticks:7.2f} ms/tick {ratio:6.2f} x   {quality}",
              flush=True)


def main(build: str, *scenes: str) -> None:
    for match in MATCHES:
        if not scenes or match.scene in scenes:
            play(match, Path(build).resolve())


if __name__ == "__main__":
    main(*sys.argv[1:])
