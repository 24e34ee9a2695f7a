"""Times ohaosim beside its peers, in turns, and prints the ratios reached beside the targets.

Run it by `make bench BENCH='ARGUMENTS'`. docs/speed.md has the method.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from contestants import (Cloth, Contest, Forfeit, Gravity, Net, OnTerrain, Result, Robot, Sweep,
                         Unsupported, rounded)

SCENES = Path(__file__).parent / "scenes"
ONE, TWO = "ohaosim", "ohaosim, 2 threads"
OUTCLASSED = 2  # a peer this many times slower than the fastest peer sits out the later rounds
BRIEF_SECONDS = 4  # after which --brief starts no other round of a scene

# Each peer's name in the table, and what it takes to have it.
PEERS = {
    "box3d": ("Box3D", "give BOX3D=prefix"),
    "jolt": ("Jolt", "give JOLT=prefix"),
    "mujoco": ("MuJoCo", "give MUJOCO=prefix"),
    "rebound": ("REBOUND", "give REBOUND=folder"),
    "bullet": ("Bullet", "install libbullet-dev and run ./configure"),
    "ode": ("ODE", "install libode-dev and run ./configure"),
    "pair_loop": ("A scalar pair loop", "run `make bench`"),
}


@dataclass(frozen=True)
class Match:
    kind: type[Contest]
    quality: str
    peers: Sequence[str]  # the fastest first
    target: float | None  # how many times faster than the fastest of them we aim to be
    threads_target: float = 0.9
    against_first: bool = False  # the target is against the first peer, and not the fastest
    contenders: int = 1  # how many of the peers may be the fastest, and so run with --brief
    shortened: tuple[str, str] | None = None  # by --brief: the setting, and the words for it
    slow: bool = False  # it runs only when it is named, or with --brief


BOX3D = ("box3d", "jolt", "bullet", "ode")
SWEEPERS = ("jolt", "ode", "box3d", "bullet", "mujoco")
MUJOCO = ("mujoco", "jolt", "box3d")
FEWER_RUNS = ("sweep.vary.speed.count=400", "400 runs")
OVERLAP = "{0:mm}, {1:mm} mm"  # from scenes/_overlap.yaml

MATCHES = {
    "moving/bin": Match(Contest, OVERLAP, (*BOX3D, "mujoco"), 1),
    "moving/bin_200": Match(Contest, OVERLAP, BOX3D, 1),
    "moving/knock": Match(Contest, OVERLAP, BOX3D, 1),
    "moving/drum": Match(Contest, OVERLAP, BOX3D[:2], 1, contenders=2),
    "moving/islands": Match(Contest, OVERLAP, BOX3D, 1, 1.7),
    "moving/cylinders": Match(Contest, OVERLAP, BOX3D, 1),
    "moving/hulls": Match(Contest, OVERLAP, BOX3D[:2], 1),
    "moving/bowl": Match(Contest, OVERLAP, BOX3D[:2], 1),
    "moving/compounds": Match(OnTerrain, OVERLAP, BOX3D[:2], 1, contenders=2),
    "moving/ragdolls": Match(Contest, OVERLAP, ("jolt", "box3d"), 1, contenders=2),
    "moving/ragdoll": Match(Contest, OVERLAP, MUJOCO, 1, against_first=True),
    "moving/arm": Match(Contest, "{tipy:.3f} m", MUJOCO, 1, against_first=True),
    "moving/chain": Match(Contest, "{E:.3f} J", MUJOCO, 1, against_first=True),
    "moving/quadruped": Match(Robot, "{height:.4f} m", ["mujoco"], 1),
    "moving/tracking": Match(Robot, "{tipz:.4f} m", ["mujoco"], 1),
    "moving/sweep_slope": Match(Sweep, "{:.2f} m", SWEEPERS, 2, contenders=2,
                                shortened=FEWER_RUNS),
    "moving/sweep_pendulum": Match(Sweep, "{:.2f} J", MUJOCO, 2, shortened=FEWER_RUNS),
    "small": Match(Sweep, "{:.3f} m", SWEEPERS, 2, 1.8),
    "pyramid": Match(Contest, "{2:mm} mm", BOX3D, 2, 1.5),
    "pile": Match(Contest, OVERLAP, BOX3D, 1.2, 1.7),
    "net": Match(Net, "{:mm} mm", BOX3D, 2, 1.5, contenders=2,
                 shortened=("world.ticks=60", "first second"), slow=True),
    "parts": Match(Contest, OVERLAP, (), None, slow=True),
    "cloth": Match(Cloth, "{:.4%}", ["bullet"], 2),
    "cluster": Match(Gravity, "{:.0e}", ("rebound", "pair_loop"), 4, 1.7, against_first=True),
    "tree": Match(Gravity, "{:.1e}", ["rebound"], 8, 1.7),
}

Results = dict[str, list[Result]]  # by contestant, then by round


def play(contest: Contest, peers: Sequence[str], arguments: argparse.Namespace) -> Results:
    results: Results = defaultdict(list)
    start = time.monotonic()
    for turn in range(arguments.rounds):
        results[ONE].append(contest.run_ours(1))
        for peer in peers:
            with suppress(Unsupported):  # it has said why
                result = contest.run_peer(peer, judged=turn == 0 and not arguments.quick)
                results[peer].append(result)
        if not arguments.quick:
            results[TWO].append(contest.run_ours(2))
        peers = [peer for peer in peers if peer in results]
        if turn == 0 and peers:
            limit = OUTCLASSED * min(results[peer][0].seconds for peer in peers)
            peers = [peer for peer in peers if peer == peers[0] or results[peer][0].seconds < limit]
        if arguments.brief and time.monotonic() - start > BRIEF_SECONDS:
            break
    ours = results[ONE] + results.get(TWO, [])
    if not arguments.quick and not arguments.brief:
        ours.append(contest.run_ours(3))
    if len({result.fingerprint for result in ours}) > 1:
        raise Forfeit("the result varies between runs or thread counts")
    return results


def ratio(slow: Sequence[Result], fast: Sequence[Result]) -> float:
    """The median over the rounds that both were in."""
    return statistics.median(a.seconds / b.seconds for a, b in zip(slow, fast))


def against(reached: float, target: float | None) -> str:
    """In bold if it falls short."""
    figure = rounded(reached, 3)
    if target is None:
        return figure
    return f"{figure} ({target:g})" if reached >= target else f"**{figure}** ({target:g})"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """In Markdown. The first row is the heading."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(cell.ljust(width) for cell, width in zip(row, widths)), "|")
    print(flush=True)


def report(name: str, contest: Contest, results: Results) -> list[str]:
    """Prints the scene's own table, and returns its row of the summary."""
    def figure(who: str) -> str:
        pace = contest.show(statistics.median(result.seconds for result in results[who]))
        quality = results[who][0].quality
        return f"{pace} ({quality})" if quality else pace

    match, ours = MATCHES[name], results[ONE]
    title = ", ".join([f"`{name}`",
                       *([match.shortened[1]] if match.shortened and contest.settings else []),
                       *(["not valid"] if ours[0].faults else [])])
    ratios = {who: ratio(results[who], ours) for who in results}
    print_table([[title, "ms a tick (quality)", "Its time over ours", "Rounds"],
                 *([PEERS[who][0] if who in PEERS else who, figure(who), rounded(ratios[who], 3),
                    str(len(results[who]))] for who in results)])
    rivals = [peer for peer in match.peers[:1 if match.against_first else None] if peer in results]
    versus = ["", ""]
    if rivals:
        rival = min(rivals, key=lambda peer: ratios[peer])
        versus = [f"{PEERS[rival][0]} {figure(rival)}", against(ratios[rival], match.target)]
    threads = against(ratio(ours, results[TWO]), match.threads_target) if TWO in results else ""
    return [title, figure(ONE), *versus, threads]


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE",
                        help=f"any of {', '.join(MATCHES)} (default: all but net and parts, "
                        "or with --brief all)")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument("--peers", type=lambda text: text.split(","), metavar="A,B",
                        help=f"any of {', '.join(PEERS)}; or none (default: all that are built)")
    parser.add_argument("--quick", action="store_true",
                        help="run ohaosim on one thread only, and leave out the peers' quality")
    parser.add_argument("--brief", action="store_true",
                        help="run only the fastest peers, and less of the long scenes")
    parser.add_argument("--built", required=True, help="the peers' programs, which make lists")
    arguments = parser.parse_intermixed_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    for scene in arguments.scenes:
        if scene not in MATCHES:
            parser.error(f"no scene is named {scene}; there are {', '.join(MATCHES)}")
    built = [Path(program).name for program in arguments.built.split()]
    if arguments.peers is None:
        arguments.peers = built
        for peer, (title, advice) in PEERS.items():
            if peer not in built:
                print(f"{title} is left out: {advice}", file=sys.stderr)
    elif arguments.peers != ["none"]:
        for peer in arguments.peers:
            if peer not in PEERS:
                parser.error(f"no peer is named {peer}; there are {', '.join(PEERS)}")
            if peer not in built:
                parser.error(f"{peer} is not built: {PEERS[peer][1]}")
    return arguments


def main() -> int:
    arguments = read_arguments()
    names = arguments.scenes or [name for name, match in MATCHES.items()
                                 if arguments.brief or not match.slow]
    summary, status = [], 0
    for name in names:
        match = MATCHES[name]
        peers = [peer for peer in match.peers if peer in arguments.peers]
        if arguments.brief:
            peers = peers[:match.contenders]
        with tempfile.TemporaryDirectory() as scratch:
            contest = match.kind(Path.cwd(), SCENES / f"{name}.yaml", match.quality, Path(scratch),
                                 match.shortened[:1] if arguments.brief and match.shortened else ())
            try:
                results = play(contest, peers, arguments)
                summary.append(report(name, contest, results))
                faults = results[ONE][0].faults
            except Forfeit as reason:
                faults = (str(reason),)
        if faults:
            print(f"{name} does not count: {'; '.join(faults)}\n", file=sys.stderr)
            status = 1
    if summary:
        print_table([["Scene, ms a tick", "ohaosim", "Peer", "Ratio (target)",
                      "Speed-up on two threads (target)"], *summary])
    return status


if __name__ == "__main__":
    sys.exit(main())
