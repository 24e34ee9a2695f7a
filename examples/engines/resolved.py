"""Reads a scene's resolved JSON into plain records. A key that is not understood is refused."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from rigid import (AT_REST, ORIGIN, Motion, Pose, Vector, conjugate, cross, principal_axes, rotate,
                   turn_from_z, unit, vector)

Entry = dict[str, Any]
ZERO = (0, 0, 0)

# Keys that do nothing at these values. An empty list or mapping does nothing either.
NEUTRAL: Entry = {
    "enabled": True, "time_scale": 1, "priority": 0, "slippery": False, "dimensions": 3,
    "sleep": False, "rolling_friction": 0, "start": 0, "mend_inertia": False, "contype": 1,
    "conaffinity": 1, "damping": 0, "friction": 0, "armature": 0, "point_a": [0, 0, 0],
    "gravity_scale": 1, "method": "direct",
}
RULES: dict[str, Callable[[float, float], float]] = {
    "geometric": lambda a, b: math.sqrt(a * b), "average": lambda a, b: (a + b) / 2,
    "multiply": lambda a, b: a * b, "max": max, "min": min,
}


class Unsupported(Exception):
    """The scene has something that the adapter cannot express."""


@contextmanager
def reading(entry: Entry, what: str, *harmless: str) -> Iterator[Entry]:
    """Gives a copy to pop keys from, and refuses any that is left and would have an effect."""
    keys = {key: value for key, value in entry.items() if key not in harmless}
    yield keys
    for key, value in keys.items():
        if value not in ([], {}) and (key not in NEUTRAL or value != NEUTRAL[key]):
            raise Unsupported(f"`{key}` in {what}")


@dataclass
class Shape:
    """Capsules and cylinders lie along Z, and a plane faces along Z."""

    kind: str
    pose: Pose  # in the body's principal frame
    size: list[float]  # a radius and a half length, or three half extents


@dataclass
class Joint:
    kind: str
    parent: int | None
    anchor: Vector  # in the world at the start, as the axis is
    axis: Vector
    limits: list[float] | None
    damping: float
    friction: float
    armature: float
    stiffness: float
    rest: float


@dataclass
class Body:
    name: str
    tags: list[str]
    mass: float  # 0 if it is static
    moments: Vector
    turns: bool
    frame: Pose  # the scene's frame for it, in its principal frame
    start: Motion
    shapes: list[Shape]  # those that collide
    friction: float
    restitution: float
    linear_damping: float
    angular_damping: float
    joint: Joint | None = None  # to its parent


def read_pose(keys: Entry) -> Pose:
    return Pose(vector(keys.pop("position", ZERO)), unit(keys.pop("orientation", (1, 0, 0, 0))))


def read_shape(entry: Entry, frame: Pose) -> Shape:
    with reading(entry, "a shape", "density") as keys:
        kind, pose = keys.pop("type"), frame @ read_pose(keys)
        if kind == "sphere":
            size = [keys.pop("radius")]
        elif kind == "box":
            size = keys.pop("half_extents", None) or [side / 2 for side in keys.pop("size")]
        elif kind == "ellipsoid":
            size = keys.pop("radii")
        elif kind in ("capsule", "cylinder"):
            radius = keys.pop("radius")
            size = [radius, keys.pop("height") / 2 - (radius if kind == "capsule" else 0)]
            pose @= Pose(vector(ZERO), turn_from_z(vector([0, 1, 0])))
        elif kind == "plane":
            normal, size = unit(keys.pop("normal")), []
            pose @= Pose(normal * keys.pop("offset", 0), turn_from_z(normal))
        else:
            raise Unsupported(f"a shape of type {kind}")
    return Shape(kind, pose, size)


def read_body(entry: Entry) -> Body:
    # The mass, the inertia and the surface are spelt out, so their sources say nothing more.
    with reading(entry, f"the body {entry['name']}", "density", "material", "can_sleep") as keys:
        kind, mass = keys.pop("type", "dynamic"), keys.pop("mass", 0)
        if kind == "dynamic" and keys.get("shapes") and "center_of_mass" not in keys:
            raise ValueError("the masses are not spelt out, as `ohaosim test --engine` has them")
        if kind == "kinematic" or (kind == "dynamic" and not mass):
            raise Unsupported("a kinematic or massless body")
        moments, axes = principal_axes(vector(keys.pop("inertia", ZERO)))
        turns = bool(moments.all())
        if not turns:
            # Neither engine has point masses, so one gets a tiny ball's inertia and no torque.
            moments = vector([mass * 1e-6] * 3)
        principal = Pose(vector(keys.pop("center_of_mass", ZERO)), axes)
        frame, friction = principal.inverse(), keys.pop("friction", 0.5)
        if keys.pop("static_friction", friction) != friction:
            raise Unsupported("a static friction that differs from the sliding one")
        start = Motion(read_pose(keys) @ principal, vector(keys.pop("velocity", ZERO)),
                       vector(keys.pop("angular_velocity", ZERO)))
        shapes = [read_shape(shape, frame) for shape in keys.pop("shapes", [])]
        if [] in (keys.get("layers"), keys.get("collides_with")):
            shapes = []
        return Body(keys.pop("name"), keys.pop("tags", []), mass if kind == "dynamic" else 0,
                    moments, turns, frame, start, shapes, friction, keys.pop("restitution", 0),
                    keys.pop("linear_damping", 0), keys.pop("angular_damping", 0))


class Scene:
    """Joints form trees, in which a joint's `a` is the child of its `b`.

    A joint whose `a` has a parent already becomes pins: points that two bodies share.
    """

    def __init__(self, entry: Entry) -> None:
        # These say how ohaosim itself steps, records and judges, or are already substituted.
        with reading(entry, "the scene", "version", "name", "description", "params", "materials",
                     "metrics", "expect", "baseline", "diagnostics", "output") as keys:
            with reading(keys.pop("world"), "the world", "up", "integrator", "tolerance", "seed",
                         "solver") as world:
                self.gravity = vector(world.pop("gravity"))
                self.dt: float = world.pop("dt")
                self.ticks: int = world.pop("ticks")
                combine = world.pop("combine", {})
            self.mix_friction = RULES[combine.get("friction", "geometric")]
            self.mix_restitution = RULES[combine.get("restitution", "max")]
            self.bodies = [read_body(body) for body in keys.pop("bodies")]
            self.index = {body.name: i for i, body in enumerate(self.bodies)}
            self.forces: list[Entry] = keys.pop("forces", [])
            self.pins: list[tuple[int, int | None, Vector]] = []
            self.apart: set[frozenset[int | None]] = set()
            for joint in keys.pop("joints", []):
                with reading(joint, "a joint", "name") as joint_keys:
                    self.add_joint(joint_keys)
        self.moving = [i for i, body in enumerate(self.bodies) if body.mass]
        self.children: dict[int | None, list[int]] = {}
        for i, body in enumerate(self.bodies):
            self.children.setdefault(body.joint.parent if body.joint else None, []).append(i)
        if len(list(self.descendants(None))) < len(self.bodies):
            raise Unsupported("a ring of joints in which each is the next one's `b`")

    def add_joint(self, keys: Entry) -> None:
        kind, a, b = keys.pop("type"), self.index[keys.pop("a")], self.index.get(keys.pop("b", ""))
        body = self.bodies[a]
        if kind == "distance" and not body.turns and not body.shapes:
            kind, keys["anchor"] = "ball", self.swing_on_rod(body, b, keys)
        if kind not in ("hinge", "slider", "ball", "fixed"):
            raise Unsupported(f"a joint of type {kind}")
        anchor = vector(keys.pop("anchor", body.start.pose.position))
        axis = unit(keys.pop("axis", (0, 0, 1)))
        if not keys.pop("collide", False):
            self.apart.add(frozenset((a, b)))
        if body.joint or not body.mass:
            if kind not in ("hinge", "ball"):
                raise Unsupported(f"a {kind} joint that closes a loop")
            points = [anchor] if kind == "ball" else [anchor - axis / 2, anchor + axis / 2]
            self.pins += [(a, b, point) for point in points]
            return
        spring, limits = keys.pop("spring", {}), keys.pop("limits", None)
        if limits and None in limits:
            raise Unsupported("limits with an open end")
        body.joint = Joint(kind, b, anchor, axis, limits,
                           keys.pop("damping", 0) + spring.get("damping", 0),
                           keys.pop("friction", 0), keys.pop("armature", 0),
                           spring.get("stiffness", 0), spring.get("rest", 0))

    def swing_on_rod(self, body: Body, b: int | None, keys: Entry) -> Vector:
        """A point mass on a rod is a link with a ball joint at the rod's other end, given here."""
        other = AT_REST if b is None else self.bodies[b].start
        frame = ORIGIN if b is None else other.pose @ self.bodies[b].frame
        pivot = frame.point(vector(keys.pop("point_b", ZERO)))
        rod = body.start.pose.position - pivot
        keys.pop("length", None)  # ohaosim refuses a scene that does not start with it
        body.start.spin = cross(rod, body.start.velocity - other.velocity_at(pivot)) / (rod @ rod)
        return pivot

    def descendants(self, parent: int | None) -> Iterator[int]:
        """Depth first."""
        for child in self.children.get(parent, []):
            yield child
            yield from self.descendants(child)

    def targets(self, patterns: str | list[str]) -> list[int]:
        wanted = [patterns] if isinstance(patterns, str) else patterns
        return [i for i in self.moving
                if any(pattern in self.bodies[i].tags or fnmatchcase(self.bodies[i].name, pattern)
                       for pattern in wanted)]

    def may_collide(self, i: int, j: int) -> bool:
        a, b = self.bodies[i], self.bodies[j]
        return bool(a.shapes and b.shapes and (a.mass or b.mass)) and {i, j} not in self.apart

    def starting_rates(self, body: Body) -> list[float]:
        """Of its joint's coordinates. A ball's are in the child's principal frame."""
        assert body.joint
        joint = body.joint
        parent = AT_REST if joint.parent is None else self.bodies[joint.parent].start
        spin = body.start.spin - parent.spin
        slip = body.start.velocity_at(joint.anchor) - parent.velocity_at(joint.anchor)
        local = rotate(conjugate(body.start.pose.orientation), spin)
        return {"hinge": [float(spin @ joint.axis)], "slider": [float(slip @ joint.axis)],
                "ball": list(local), "fixed": []}[joint.kind]
