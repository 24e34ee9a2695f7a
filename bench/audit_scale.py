"""Times `ohaosim audit` on a million rows of exact motions, and on a tenth as many.

It exits 1 if one is too slow, grows faster than its rows, or is not passed as sound.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MOST_SECONDS = 30
MOST_GROWTH = 15  # for ten times the rows
GRAVITY, DT = 9.81, 0.005
UPRIGHT = (1, 0, 0, 0)
BALL = {"mass": 1, "shape": {"type": "sphere", "radius": 0.1}}
CRATE = {"mass": 1, "shape": {"type": "box", "size": [1, 1, 1]}}
FLOOR = {"name": "floor", "shape": {"type": "plane"}}
Pose = tuple[float, ...]


def place(i: int) -> tuple[float, float]:
    return 3 * (i % 100), 3 * (i // 100)


def thrown(i: int, t: float) -> Pose:
    return (*place(i), 5 * t - GRAVITY * t * t / 2, *UPRIGHT)


def sprung(_: int, t: float) -> Pose:
    return (0, 0, -1 - GRAVITY / 25 + 0.3 * math.cos(5 * t), *UPRIGHT)


def bouncing(i: int, t: float) -> Pose:
    fall = math.sqrt(2 / GRAVITY)
    return (*place(i), 1.1 - GRAVITY * ((t + fall) % (2 * fall) - fall)**2 / 2, *UPRIGHT)


def circling(i: int, t: float) -> Pose:
    """A conical pendulum, 0.8 m below its pivot."""
    (x, y), angle = place(i), math.sqrt(GRAVITY / 0.8) * t
    return (x + 0.6 * math.cos(angle), y + 0.6 * math.sin(angle), -0.8,
            math.cos(angle / 2), 0, 0, math.sin(angle / 2))


def stacked(i: int, _: float) -> Pose:
    return (*place(i // 5), i % 5 + 0.5, *UPRIGHT)


def hanging(i: int, _: float) -> Pose:
    return (0, 0, -i - 0.5, *UPRIGHT)


def pivots(count: int) -> dict[str, Any]:
    return {"joints": [{"type": "ball", "a": f"b{i}", "anchor": [*place(i), 0]}
                       for i in range(count)]}


def links(count: int) -> dict[str, Any]:
    return {"joints": [{"type": "ball", "a": f"b{i}", "anchor": [0, 0, -i]}
                       | ({"b": f"b{i - 1}"} if i else {}) for i in range(count)]}


def tether(_: int) -> dict[str, Any]:
    return {"forces": [{"type": "spring", "a": "b0", "stiffness": 25, "rest_length": 1}]}


@dataclass
class Case:
    pose: Callable[[int, float], Pose]
    body: dict[str, Any]
    frames: int = 0  # with as many bodies as the rows allow; or 0 for one body
    floor: bool = False
    more: Callable[[int], dict[str, Any]] = lambda _: {}


CASES = {
    "spring": Case(sprung, BALL, more=tether),
    "bounces": Case(bouncing, BALL | {"restitution": 1}, floor=True),
    "pendulum": Case(circling, BALL, more=pivots),
    "many thrown": Case(thrown, BALL, 20),
    "many stacks": Case(stacked, CRATE, 100, floor=True),
    "many pendulums": Case(circling, BALL, 100, more=pivots),
    "one chain": Case(hanging, BALL, 200, more=links),
}


def write(case: Case, rows: int, folder: Path) -> None:
    frames = case.frames or rows
    count = rows // frames
    bodies = [case.body | {"name": f"b{i}", "position": case.pose(i, 0)[:3]} for i in range(count)]
    scene = {"world": {"up": "z", "dt": DT, "ticks": frames},
             "bodies": bodies + [FLOOR] * case.floor, **case.more(count)}
    (folder / "scene.json").write_text(json.dumps(scene))
    row = "%.3f,b%d" + ",%.7f" * 7 + "\n"
    with open(folder / "log.csv", "w") as log:
        log.write("time,body,x,y,z,qw,qx,qy,qz\n")
        log.writelines(row % (frame * DT, i, *case.pose(i, frame * DT))
                       for frame in range(frames) for i in range(count))


def measure(program: Path, case: Case, rows: int) -> tuple[float, float, int]:
    """Seconds of CPU time, peak megabytes, and the exit status."""
    with tempfile.TemporaryDirectory() as folder:
        write(case, rows, Path(folder))
        with subprocess.Popen([program.absolute(), "audit", "scene.json", "log.csv", "--fail-on",
                               "warning"], cwd=folder, stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, child.returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--rows", type=int, default=10**6)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    passed = True
    print(f"{arguments.rows:<10} rows  seconds  growth      MB  growth")
    for name in arguments.cases:
        few = measure(arguments.program, CASES[name], arguments.rows // 10)
        seconds, megabytes, status = measure(arguments.program, CASES[name], arguments.rows)
        growths = seconds / few[0], megabytes / few[1]
        over = seconds > MOST_SECONDS or max(growths) > MOST_GROWTH
        passed &= not (over or status)
        print(f"{name:15} {seconds:8.1f} {growths[0]:7.1f} {megabytes:7.0f} {growths[1]:7.1f}"
              + "  over its limit" * over + f"  exit {status}" * bool(status), flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
