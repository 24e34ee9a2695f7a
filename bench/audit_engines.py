"""Records a scene in another engine, and in ohaosim for the truth to hold it against.

A path is an array by tick, dynamic body and column: the adapters' columns from x on.
"""

from __future__ import annotations

import copy
import importlib.util
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import adapter
import ohaosim
from loads import Loads
from resolved import Entry, Scene, Unsupported
from rigid import Motion, Vector, vector

PEER_UNSUPPORTED = 3
# The settings that only some engines have.
HOSTS = {"defaults": ["mujoco"], "soft": ["mujoco"], "held": ["mujoco"], "discrete": ["pybullet"],
         "one_sided": ["mujoco", "pybullet"], "unphysical": ["mujoco", "pybullet"]}


class OneSided(Loads):
    def total(self, tick: int, motions: dict[int, Motion]) -> dict[int, Vector]:
        return super().total(tick, motions) | {1: np.zeros(6)}


class Held(Loads):
    """Evaluated once a tick, however many stages the engine takes."""

    tick = -1

    def total(self, tick: int, motions: dict[int, Motion]) -> dict[int, Vector]:
        if tick != self.tick:
            self.tick, self.sums = tick, super().total(tick, motions)
        return self.sums


def available(peers: list[Path]) -> list[str]:
    modules = [name for name in ("mujoco", "pybullet") if importlib.util.find_spec(name)]
    return modules + [str(peer) for peer in peers]


def moving(scene: Entry) -> list[Entry]:
    return [body for body in scene["bodies"] if "mass" in body]


def with_inertias(scene: Entry) -> Entry:
    scene = copy.deepcopy(scene)
    for body in moving(scene):
        shape = body["shapes"][0]
        squares = [side**2 / 12 for side in shape.get("size", [])] or [shape["radius"]**2 / 5] * 3
        body["center_of_mass"] = [0, 0, 0]
        body.setdefault("inertia", [body["mass"] * (sum(squares) - own) for own in squares])
    return scene


def create_mujoco(scene: Scene, setting: str, variant: int) -> adapter.Engine:
    import mujoco
    from run_mujoco import MuJoCo
    engine = MuJoCo(scene)
    model, methods = engine.model, mujoco.mjtIntegrator
    if setting != "held":
        model.opt.integrator = (methods.mjINT_EULER, methods.mjINT_IMPLICITFAST,
                                methods.mjINT_RK4)[variant % 3]
    if setting in ("defaults", "soft"):
        model.opt.noslip_iterations, model.opt.impratio = 0, 1
        model.opt.cone = mujoco.mjtCone.mjCONE_PYRAMIDAL
        model.geom_solimp[:, :2] = (0.9, 0.95)
        model.geom_solref[:, 0] = 0.02 if setting == "defaults" else 0.1
    return engine


def record_peer(program: str, scene: Entry) -> Vector:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(scene, file)
        file.flush()
        run = subprocess.run([program, file.name, "--record"], capture_output=True, text=True)
    if run.returncode == PEER_UNSUPPORTED:
        raise Unsupported(run.stderr)
    run.check_returncode()
    header, *lines = (line.split(",") for line in run.stdout.splitlines())
    order = [header.index(column) for column in adapter.COLUMNS[2:]]
    return vector([[line[i] for i in order] for line in lines])


def record(name: str, entry: Entry, setting: str, variant: int) -> Vector:
    if name not in HOSTS.get(setting, [name]):
        raise Unsupported(setting)
    if name in ("mujoco", "pybullet"):
        scene = Scene(with_inertias(entry))
        loads = {"one_sided": OneSided, "held": Held}.get(setting, Loads)(scene)
        if name == "mujoco":
            engine = create_mujoco(scene, setting, variant)
        else:
            from run_pybullet import PyBullet
            engine = PyBullet(scene)
        table = vector([row[2:] for row in adapter.rows(scene, loads, engine)])
    else:
        table = record_peer(name, entry)
    return table.reshape(entry["world"]["ticks"] + 1, len(moving(entry)), -1)


def simulate(scene: Entry, every: int) -> Vector:
    """The poses alone. Dynamic bodies come first in these scenes."""
    count, frames = len(moving(scene)), []
    with ohaosim.World(scene) as world:
        for _ in range(0, scene["world"]["ticks"] + 1, every):
            frames.append(np.hstack((world.position, world.orientation))[:count])
            world.step(every)
    return vector(frames)
