"""What every adapter does: PROGRAM SCENE.json OUT.csv."""

from __future__ import annotations

import csv
import json
import sys
from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np

from loads import Loads
from resolved import Scene, Unsupported
from rigid import Motion, Pose

EXIT_UNSUPPORTED = 77
COLUMNS = "time body x y z qw qx qy qz vx vy vz wx wy wz".split()


class Engine(Protocol):
    def motions(self) -> dict[int, Motion]:
        """Of each dynamic body, by its index in the scene."""

    def step(self, tick: int, loads: Loads) -> None:
        """Goes from this tick to the next."""


def rows(scene: Scene, loads: Loads, engine: Engine) -> Iterator[list[float | str]]:
    for i, motion in engine.motions().items():
        start = scene.bodies[i].start
        if not np.allclose([motion.velocity, motion.spin], [start.velocity, start.spin], atol=1e-5):
            raise Unsupported("a starting velocity that the joints or the engine do not allow")
    for tick in range(scene.ticks + 1):
        for i, motion in engine.motions().items():
            body = scene.bodies[i]
            turn = (motion if body.turns else body.start).pose.orientation
            frame = Pose(motion.pose.position, turn) @ body.frame
            state = (frame.position, frame.orientation, motion.velocity, motion.spin * body.turns)
            yield [tick * scene.dt, body.name, *np.concatenate(state).tolist()]
        if tick < scene.ticks:
            engine.step(tick, loads)


def main(create: Callable[[Scene], Engine]) -> int:
    if len(sys.argv) != 3:
        print(f"usage: {sys.argv[0]} SCENE.json OUT.csv", file=sys.stderr)
        return 2
    try:
        with open(sys.argv[1], encoding="utf-8") as source:
            scene = Scene(json.load(source))
        loads, engine = Loads(scene), create(scene)
        with open(sys.argv[2], "w", encoding="utf-8", newline="") as out:
            writer = csv.writer(out)
            writer.writerow(COLUMNS)
            writer.writerows(rows(scene, loads, engine))
    except Unsupported as reason:
        print(f"the adapter cannot express {reason}", file=sys.stderr)
        return EXIT_UNSUPPORTED
    except (OSError, ValueError) as error:
        print(f"{sys.argv[0]}: {error}", file=sys.stderr)
        return 2
    return 0
