#!/usr/bin/env python3
"""Runs a scene in PyBullet: ohaosim test DIR --engine ./run_pybullet.py"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from itertools import combinations

import pybullet as bullet

import adapter
from loads import Loads
from resolved import Body, Scene, Shape, Unsupported
from rigid import ORIGIN, Motion, Pose, Vector, conjugate, rotate, vector

SETTINGS = {"numSolverIterations": 200, "solverResidualThreshold": 0, "enableConeFriction": 1,
            "useSplitImpulse": 1, "splitImpulsePenetrationThreshold": 0}
JOINTS = {"hinge": bullet.JOINT_REVOLUTE, "slider": bullet.JOINT_PRISMATIC,
          "ball": bullet.JOINT_SPHERICAL, "fixed": bullet.JOINT_FIXED}
SHAPES = {"sphere": bullet.GEOM_SPHERE, "box": bullet.GEOM_BOX, "capsule": bullet.GEOM_CAPSULE,
          "cylinder": bullet.GEOM_CYLINDER}
# Bullet finds one point a step on a true plane, so a box rocks on it. A slab has them all at once.
SLAB = [200.0, 200.0, 5.0]


def xyzw(q: Vector) -> list[float]:
    return [*q[1:], q[0]]


def factors(scene: Scene, values: list[float], mix: Callable[[float, float], float]) -> list[float]:
    """Bullet multiplies two bodies' coefficients. Finds ones whose products are the scene's."""
    pairs = [(i, j) for i, j in combinations(range(len(values)), 2) if scene.may_collide(i, j)]
    guesses = [[math.sqrt(mix(value, value)) for value in values]]
    for i in pairs[0] if pairs else ():
        for own in (guesses[0][i] or 1, 1):
            guesses.append([own if j == i else mix(values[i], value) / own
                            for j, value in enumerate(values)])
    for i in scene.moving[:1]:
        own = guesses[0][i] or 1
        guesses.append([guesses[0][j] if body.mass else mix(values[i], values[j]) / own
                        for j, body in enumerate(scene.bodies)])
    for guess in guesses:
        if all(math.isclose(guess[i] * guess[j], mix(values[i], values[j])) for i, j in pairs):
            return guess
    raise Unsupported("frictions or restitutions that are not products, as Bullet's are")


def link_pose(body: Body) -> Pose:
    """A link's frame is at its joint."""
    return Pose(body.joint.anchor, body.start.pose.orientation) if body.joint else body.start.pose


def collider(body: Body) -> int:
    if not body.shapes:
        return -1
    below = Pose(vector([0, 0, -SLAB[2]]), ORIGIN.orientation)
    shapes = [Shape("box", shape.pose @ below, SLAB) if shape.kind == "plane" else shape
              for shape in body.shapes]
    if any(shape.kind not in SHAPES for shape in shapes):
        raise Unsupported("an ellipsoid")
    poses = [link_pose(body).inverse() @ body.start.pose @ shape.pose for shape in shapes]
    sizes = [[*shape.size, 1, 1, 1][:3] for shape in shapes]
    return int(bullet.createCollisionShapeArray(
        [SHAPES[shape.kind] for shape in shapes], radii=[size[0] for size in sizes],
        halfExtents=sizes, lengths=[2 * size[1] for size in sizes],
        collisionFramePositions=[list(pose.position) for pose in poses],
        collisionFrameOrientations=[xyzw(pose.orientation) for pose in poses]))


class PyBullet:
    def __init__(self, scene: Scene) -> None:
        if not bullet.isConnected():
            bullet.connect(bullet.DIRECT)
        bullet.resetSimulation()
        bullet.setGravity(*scene.gravity)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=scene.dt, **SETTINGS,
            restitutionVelocityThreshold=2 * scene.dt * math.hypot(*scene.gravity))
        self.scene = scene
        self.has_slab = any(shape.kind == "plane" for body in scene.bodies for shape in body.shapes)
        self.ids: dict[int, tuple[int, int]] = {}  # a multibody, and its link or -1
        for i in scene.children.get(None, []):
            self.add_tree(i)
        frictions = factors(scene, [body.friction for body in scene.bodies], scene.mix_friction)
        bounces = factors(scene, [body.restitution for body in scene.bodies], scene.mix_restitution)
        for i, body in enumerate(scene.bodies):
            # By default Bullet damps each body, and caps each speed at 100.
            bullet.changeDynamics(*self.ids[i], lateralFriction=frictions[i],
                                  restitution=bounces[i], linearDamping=0, angularDamping=0,
                                  maxJointVelocity=1e9)
            if bounces[i]:
                # A contact that is solved before it closes takes its gap off the rebound.
                bullet.changeDynamics(*self.ids[i], contactProcessingThreshold=0)
            if body.mass:
                bullet.changeDynamics(*self.ids[i], mass=body.mass,
                                      localInertiaDiagonal=list(body.moments))
            if body.joint:
                self.set_up_joint(i)
        for a, b, point in scene.pins:
            self.add_pin(a, b, point)
        for pair in scene.apart:
            if None not in pair:
                (tree_a, link_a), (tree_b, link_b) = (self.ids[i] for i in pair if i is not None)
                bullet.setCollisionFilterPair(tree_a, tree_b, link_a, link_b, False)

    def add_pin(self, a: int, b: int | None, point: Vector) -> None:
        on_a, on_b = (point if i is None else self.scene.bodies[i].start.pose.inverse().point(point)
                      for i in (a, b))
        pin = bullet.createConstraint(*self.ids[a], *((-1, -1) if b is None else self.ids[b]),
                                      bullet.JOINT_POINT2POINT, (0, 0, 0), list(on_a), list(on_b))
        bullet.changeConstraint(pin, maxForce=1e12)

    def add_tree(self, root: int) -> None:
        bodies, base = self.scene.bodies, self.scene.bodies[root]
        links = ([root] if base.joint else []) + list(self.scene.descendants(root))
        joints = [joint for i in links if (joint := bodies[i].joint)]
        frames = [(ORIGIN if joint.parent is None else link_pose(bodies[joint.parent])).inverse()
                  @ link_pose(bodies[i]) for i, joint in zip(links, joints)]
        pinned = any(root in pin[:2] for pin in self.scene.pins)
        pose = ORIGIN if base.joint else base.start.pose
        # A body with no joint is a plain rigid body, whose gyroscopic term is implicit.
        tree = bullet.createMultiBody(
            0 if base.joint else base.mass, -1 if base.joint else collider(base), -1,
            list(pose.position), xyzw(pose.orientation),
            linkMasses=[bodies[i].mass for i in links],
            linkCollisionShapeIndices=[collider(bodies[i]) for i in links],
            linkVisualShapeIndices=[-1] * len(links),
            linkPositions=[list(frame.position) for frame in frames],
            linkOrientations=[xyzw(frame.orientation) for frame in frames],
            linkInertialFramePositions=[
                list(link_pose(bodies[i]).inverse().point(bodies[i].start.pose.position))
                for i in links],
            linkInertialFrameOrientations=[(0, 0, 0, 1)] * len(links),
            linkParentIndices=[links.index(joint.parent) + 1 if joint.parent in links else 0
                               for joint in joints],
            linkJointTypes=[JOINTS[joint.kind] for joint in joints],
            linkJointAxis=[list(rotate(conjugate(bodies[i].start.pose.orientation), joint.axis))
                           for i, joint in zip(links, joints)],
            flags=bullet.URDF_USE_SELF_COLLISION, useMaximalCoordinates=not links and not pinned)
        self.ids |= {root: (tree, -1)} | {i: (tree, link) for link, i in enumerate(links)}
        bullet.changeDynamics(tree, -1, linearDamping=0, angularDamping=0, maxJointVelocity=1e9)
        if not base.joint:
            bullet.resetBaseVelocity(tree, list(base.start.velocity), list(base.start.spin))

    def set_up_joint(self, i: int) -> None:
        body, link = self.scene.bodies[i], self.ids[i]
        joint, rates = body.joint, self.scene.starting_rates(body)
        assert joint
        if joint.armature or (joint.kind == "ball" and joint.damping):
            raise Unsupported("a joint's `armature`, or a ball joint's `damping`")
        if joint.parent is not None and self.scene.may_collide(i, joint.parent):
            raise Unsupported("`collide` in a joint")
        # Each joint starts with a motor that holds it still, which serves as its dry friction.
        if joint.kind == "ball":
            bullet.resetJointStateMultiDof(*link, (0, 0, 0, 1), rates)
            bullet.setJointMotorControlMultiDof(*link, bullet.POSITION_CONTROL, (0, 0, 0, 1),
                                                force=(0, 0, 0))
        elif rates:
            bullet.resetJointState(*link, 0, rates[0])
            bullet.setJointMotorControl2(*link, bullet.VELOCITY_CONTROL, force=joint.friction)
            bullet.changeDynamics(*link, jointDamping=joint.damping)
        if joint.limits:
            bullet.changeDynamics(*link, jointLowerLimit=joint.limits[0],
                                  jointUpperLimit=joint.limits[1], jointLimitForce=1e12)

    def motions(self) -> dict[int, Motion]:
        motions = {}
        for i in self.scene.moving:
            tree, link = self.ids[i]
            if link < 0:
                state = bullet.getBasePositionAndOrientation(tree) + bullet.getBaseVelocity(tree)
            else:
                state = bullet.getLinkState(tree, link, computeLinkVelocity=1,
                                            computeForwardKinematics=1)
            pose = Pose(vector(state[0]), vector([state[1][3], *state[1][:3]]))
            if self.has_slab and math.hypot(*state[0]) > SLAB[0]:
                raise Unsupported(f"a plane, with a body over {SLAB[0]:g} m from the origin")
            motions[i] = Motion(pose, vector(state[-2]), vector(state[-1]))
        return motions

    def step(self, tick: int, loads: Loads) -> None:
        motions = self.motions() if loads.laws else {}
        for i, load in loads.total(tick, motions).items():
            bullet.applyExternalForce(*self.ids[i], list(load[:3]), list(motions[i].pose.position),
                                      bullet.WORLD_FRAME)
            bullet.applyExternalTorque(*self.ids[i], list(load[3:]), bullet.WORLD_FRAME)
        for i, body in enumerate(self.scene.bodies):
            if body.joint and body.joint.stiffness:
                stretch = bullet.getJointState(*self.ids[i])[0] - body.joint.rest
                bullet.setJointMotorControl2(*self.ids[i], bullet.TORQUE_CONTROL,
                                             force=-body.joint.stiffness * stretch)
        bullet.stepSimulation()


if __name__ == "__main__":
    sys.exit(adapter.main(PyBullet))
