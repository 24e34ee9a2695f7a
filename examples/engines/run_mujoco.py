#!/usr/bin/env python3
"""Runs a scene in MuJoCo: ohaosim test DIR --engine ./run_mujoco.py"""

from __future__ import annotations

import sys
from itertools import combinations
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np

import adapter
from loads import Loads
from resolved import Scene, Unsupported
from rigid import ORIGIN, Motion, Pose, conjugate, rotate, vector

# What MuJoCo's manual advises for accuracy and against slip.
OPTIONS = {"integrator": "RK4", "cone": "elliptic", "impratio": 10, "noslip_iterations": 10}
IMPEDANCE = (0.99, 0.999, 0.001)


def add(parent: Element, tag: str, **values: Any) -> Element:
    return SubElement(parent, tag, {key: " ".join(map(str, np.ravel(value).tolist()))
                                    for key, value in values.items()})


def add_body(scene: Scene, i: int, parent: Element, parent_pose: Pose) -> None:
    body = scene.bodies[i]
    pose, joint = body.start.pose, body.joint
    local = parent_pose.inverse() @ pose
    element = add(parent, "body", name=i, pos=local.position, quat=local.orientation)
    if body.mass:
        add(element, "inertial", pos=(0, 0, 0), mass=body.mass, diaginertia=body.moments)
    if body.mass and not joint:
        add(element, "freejoint", name=i)
    if joint and joint.kind != "fixed":
        add(element, "joint", name=i, type=joint.kind.replace("slider", "slide"),
            pos=pose.inverse().point(joint.anchor),
            axis=rotate(conjugate(pose.orientation), joint.axis), range=joint.limits or (0, 0),
            damping=joint.damping, frictionloss=joint.friction, armature=joint.armature,
            stiffness=joint.stiffness, springref=joint.rest)
    for k, shape in enumerate(body.shapes):
        add(element, "geom", name=f"{i}.{k}", type=shape.kind, size=shape.size or (0, 0, 1),
            pos=shape.pose.position, quat=shape.pose.orientation, friction=(body.friction, 0, 0),
            condim=3 if body.friction else 1)
    for child in scene.children.get(i, []):
        add_body(scene, child, element, pose)


def add_pairs(scene: Scene, contact: Element) -> None:
    """MuJoCo takes the larger of two frictions, so a pair that differs from that is listed."""
    for (i, a), (j, b) in combinations(enumerate(scene.bodies), 2):
        friction = scene.mix_friction(a.friction, b.friction)
        if not scene.may_collide(i, j):
            add(contact, "exclude", body1=i, body2=j)
        elif scene.mix_restitution(a.restitution, b.restitution):
            raise Unsupported("restitution, for which MuJoCo has no coefficient")
        elif friction != max(a.friction, b.friction):
            for k, m in np.ndindex(len(a.shapes), len(b.shapes)):
                add(contact, "pair", geom1=f"{i}.{k}", geom2=f"{j}.{m}",
                    friction=(friction, friction, 0, 0, 0), condim=3 if friction else 1)


def model_of(scene: Scene) -> Element:
    root = Element("mujoco")
    add(root, "compiler", angle="radian", inertiafromgeom="false")
    option = add(root, "option", timestep=scene.dt, gravity=scene.gravity, **OPTIONS)
    add(option, "flag", filterparent="disable", autoreset="disable")
    # Constraints are as stiff as the step allows.
    default, reference = add(root, "default"), (2 * scene.dt, 1)
    for tag in ("geom", "pair", "equality"):
        add(default, tag, solref=reference, solimp=IMPEDANCE)
    add(default, "joint", solreflimit=reference, solimplimit=IMPEDANCE,
        solreffriction=reference, solimpfriction=IMPEDANCE)
    world = add(root, "worldbody")
    for i in scene.children.get(None, []):
        add_body(scene, i, world, ORIGIN)
    add_pairs(scene, add(root, "contact"))
    equality = add(root, "equality")
    for a, b, point in scene.pins:
        add(equality, "connect", body1=a, body2="world" if b is None else b,
            anchor=scene.bodies[a].start.pose.inverse().point(point))
    return root


class MuJoCo:
    def __init__(self, scene: Scene) -> None:
        # Otherwise a warning is also written to a file in the working directory.
        mujoco.set_mju_user_warning(lambda text: print(f"MuJoCo: {text}", file=sys.stderr))
        self.model = mujoco.MjModel.from_xml_string(tostring(model_of(scene), "unicode"))
        self.data = mujoco.MjData(self.model)
        self.ids = {i: self.model.body(str(i)).id for i in scene.moving}
        for i in scene.moving:
            body = scene.bodies[i]
            spin = rotate(conjugate(body.start.pose.orientation), body.start.spin)
            rates = scene.starting_rates(body) if body.joint else [*body.start.velocity, *spin]
            if rates:
                self.data.joint(str(i)).qvel = rates

    def motions(self) -> dict[int, Motion]:
        # A step leaves the bodies' poses and velocities as they were before it.
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
            stage(self.model, self.data)
        motions = {}
        for i, body in self.ids.items():
            twist = np.zeros(6)
            mujoco.mj_objectVelocity(self.model, self.data, mujoco.mjtObj.mjOBJ_XBODY, body,
                                     twist, 0)
            pose = Pose(vector(self.data.xpos[body]), vector(self.data.xquat[body]))
            motions[i] = Motion(pose, twist[3:], twist[:3])
        return motions

    def step(self, tick: int, loads: Loads) -> None:
        def apply(*_: object) -> None:
            for i, load in loads.total(tick, self.motions()).items():
                self.data.xfrc_applied[self.ids[i]] = load

        # As a callback, the forces are evaluated at each stage of the integrator.
        mujoco.set_mjcb_control(apply if loads.laws else None)
        mujoco.mj_step(self.model, self.data)
        mujoco.set_mjcb_control(None)


if __name__ == "__main__":
    sys.exit(adapter.main(MuJoCo))
