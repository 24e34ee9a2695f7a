"""Vectors, quaternions (w, x, y, z) and poses, for the adapters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]


def vector(values: Any) -> Vector:
    return np.array(values, dtype=np.float64)


def unit(values: Any) -> Vector:
    return vector(values) / float(np.linalg.norm(values))


def cross(a: Vector, b: Vector) -> Vector:
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return vector([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def multiply(p: Vector, q: Vector) -> Vector:
    (a, b, c, d), (w, x, y, z) = p.tolist(), q.tolist()
    return vector([a * w - b * x - c * y - d * z, a * x + b * w + c * z - d * y,
                   a * y - b * z + c * w + d * x, a * z + b * y - c * x + d * w])


def conjugate(q: Vector) -> Vector:
    return q * vector([1, -1, -1, -1])


def rotate(q: Vector, v: Vector) -> Vector:
    twice = 2 * cross(q[1:], v)
    return vector(v + q[0] * twice + cross(q[1:], twice))


def turn_from_z(direction: Vector) -> Vector:
    """The shortest turn that takes the Z axis to a unit vector."""
    x, y, z = direction
    return unit([1 + z, -y, x, 0]) if z > 1e-12 - 1 else vector([0, 1, 0, 0])


def principal_axes(inertia: Vector) -> tuple[Vector, Vector]:
    """The moments of an inertia, given as three or as a tensor, and the turn to their axes."""
    tensor = np.diag(inertia) if inertia.ndim == 1 else inertia
    if not np.any(tensor - np.diag(np.diag(tensor))):
        return vector(np.diag(tensor)), vector([1, 0, 0, 0])
    moments, axes = np.linalg.eigh(tensor)
    tilt = turn_from_z(axes[:, 2])
    x, y, _ = rotate(conjugate(tilt), axes[:, 0])
    half = np.arctan2(y, x) / 2
    return vector(moments), multiply(tilt, vector([np.cos(half), 0, 0, np.sin(half)]))


@dataclass
class Pose:
    position: Vector
    orientation: Vector

    def point(self, local: Vector) -> Vector:
        return self.position + rotate(self.orientation, local)

    def __matmul__(self, inner: Pose) -> Pose:
        return Pose(self.point(inner.position), multiply(self.orientation, inner.orientation))

    def inverse(self) -> Pose:
        back = conjugate(self.orientation)
        return Pose(-rotate(back, self.position), back)


@dataclass
class Motion:
    """Of a body's centre of mass and principal axes. Velocities are in the world's frame."""

    pose: Pose
    velocity: Vector
    spin: Vector

    def velocity_at(self, point: Vector) -> Vector:
        return self.velocity + cross(self.spin, point - self.pose.position)


ORIGIN = Pose(vector([0, 0, 0]), vector([1, 0, 0, 0]))
AT_REST = Motion(ORIGIN, vector([0, 0, 0]), vector([0, 0, 0]))
