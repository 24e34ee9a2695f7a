"""A scene's forces, which an adapter applies as a user of the engine would."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import permutations

import numpy as np

from resolved import ZERO, Entry, Scene, Unsupported, reading
from rigid import AT_REST, Motion, Vector, conjugate, cross, rotate, vector

# A law gives bodies, each with a force and a torque about its centre of mass.
Load = tuple[int, Vector, Vector]
Law = Callable[[dict[int, Motion]], Iterator[Load]]


def gravity(scene: Scene, keys: Entry) -> Law:
    targets, pull = scene.targets(keys.pop("targets", "*")), vector(keys.pop("acceleration"))
    return lambda _: ((i, scene.bodies[i].mass * pull, vector(ZERO)) for i in targets)


def mutual_gravity(scene: Scene, keys: Entry) -> Law:
    targets, strength = scene.targets(keys.pop("targets", "*")), keys.pop("G")
    softening = keys.pop("softening", 0)
    keys.pop("theta", None)  # of the tree method, which is refused

    def law(motions: dict[int, Motion]) -> Iterator[Load]:
        for i, j in permutations(targets, 2):
            apart = motions[j].pose.position - motions[i].pose.position
            pull = strength * scene.bodies[i].mass * scene.bodies[j].mass
            yield i, pull * apart / math.hypot(*apart, softening)**3, vector(ZERO)
    return law


def constant(scene: Scene, keys: Entry) -> Law:
    targets, turns = scene.targets(keys.pop("targets", "*")), keys.pop("frame", "") == "body"
    force, torque = vector(keys.pop("force", ZERO)), vector(keys.pop("torque", ZERO))
    point = keys.pop("point", None)

    def law(motions: dict[int, Motion]) -> Iterator[Load]:
        for i in targets:
            frame = motions[i].pose @ scene.bodies[i].frame
            push = rotate(frame.orientation, force) if turns else force
            twist = rotate(frame.orientation, torque) if turns else torque
            if point is not None:
                twist = twist + cross(frame.point(vector(point)) - motions[i].pose.position, push)
            yield i, push, twist
    return law


def drag(scene: Scene, keys: Entry) -> Law:
    targets = scene.targets(keys.pop("targets", "*"))
    linear, quadratic, angular = (keys.pop(key, 0) for key in ("linear", "quadratic", "angular"))

    def law(motions: dict[int, Motion]) -> Iterator[Load]:
        for i in targets:
            velocity = motions[i].velocity
            yield (i, -(linear + quadratic * math.hypot(*velocity)) * velocity,
                   -angular * motions[i].spin)
    return law


def spring(scene: Scene, keys: Entry) -> Law:
    ends: list[tuple[int, Motion, Vector]] = []
    for end in "ab":
        i, point = scene.index.get(keys.pop(end, None), -1), vector(keys.pop(f"point_{end}", ZERO))
        ends.append((i, scene.bodies[i].start, scene.bodies[i].frame.point(point)) if i >= 0
                    else (i, AT_REST, point))
    stiffness, damping = keys.pop("stiffness"), keys.pop("damping", 0)
    rest = keys.pop("rest_length", math.dist(*(start.pose.point(at) for _, start, at in ends)))

    def law(motions: dict[int, Motion]) -> Iterator[Load]:
        a, b = (motions.get(i, start) for i, start, _ in ends)
        here, there = a.pose.point(ends[0][2]), b.pose.point(ends[1][2])
        length = math.dist(here, there)
        along = (there - here) / (length or 1)
        rate = float((b.velocity_at(there) - a.velocity_at(here)) @ along)
        pull = (stiffness * (length - rest) + damping * rate) * along
        yield ends[0][0], pull, cross(here - a.pose.position, pull)
        yield ends[1][0], -pull, cross(b.pose.position - there, pull)
    return law


def body_damping(scene: Scene, i: int) -> Law:
    body = scene.bodies[i]

    def law(motions: dict[int, Motion]) -> Iterator[Load]:
        turn = motions[i].pose.orientation
        momentum = rotate(turn, body.moments * rotate(conjugate(turn), motions[i].spin))
        yield (i, -body.linear_damping * body.mass * motions[i].velocity,
               -body.angular_damping * momentum)
    return law


LAWS = {law.__name__: law for law in (gravity, mutual_gravity, constant, drag, spring)}


class Loads:
    def __init__(self, scene: Scene) -> None:
        self.dt, self.bodies = scene.dt, scene.bodies
        self.laws = [(0.0, math.inf, body_damping(scene, i)) for i in scene.moving
                     if scene.bodies[i].linear_damping or scene.bodies[i].angular_damping]
        for entry in scene.forces:
            if entry["type"] not in LAWS:
                raise Unsupported(f"a force of type {entry['type']}")
            with reading(entry, "a force", "name", "type", "priority") as keys:
                start, stop = keys.pop("start", 0), keys.pop("stop", None)
                self.laws.append((start, math.inf if stop is None else stop,
                                  LAWS[entry["type"]](scene, keys)))

    def total(self, tick: int, motions: dict[int, Motion]) -> dict[int, Vector]:
        """For each moving body, its force and then its torque."""
        sums = {i: np.zeros(6) for i in motions}
        for start, stop, law in self.laws:
            share = min(stop / self.dt, tick + 1) - max(start / self.dt, tick)
            for i, force, torque in law(motions) if share > 0 else ():
                if i in sums:
                    sums[i] += share * np.concatenate((force, torque * self.bodies[i].turns))
        return sums
