"""Records sound and faulty runs of other engines, and scores `ohaosim audit` on them.

The audit has no part in the labels. A run is sound if it keeps close to a simulation of the
declared scene. It has the planted fault if it strays well away from that, and keeps close to a
simulation of the scene that the engine was given, or shows the symptom of its setting. A run that
is neither is drawn again.
"""

from __future__ import annotations

import argparse
import copy
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import audit_engines as engines
from adapter import COLUMNS
from audit_cases import FAULTS, SOUND, UNTURNED, Draw, Entry, Family, Fault
from audit_score import score
from resolved import Unsupported
from rigid import Vector

DRAWS = 16
# Steps a second, and steps between frames.
CLOCKS = [(60, 1), (60, 2), (120, 1), (240, 1), (240, 4), (240, 8), (500, 1), (500, 5), (1000, 1),
          (1000, 10)]


def deviation(path: Vector, truth: Vector) -> float:
    """In tolerances: 3% of the distance or the angle that is covered, and 4 mm or 0.03 rad."""
    def angles(p: Vector, q: Vector) -> Vector:
        return np.asarray(2 * np.arccos(np.minimum(abs((p * q).sum(axis=-1)), 1)))

    reach = np.linalg.norm(np.ptp(truth[..., :3], axis=0), axis=-1).max()
    turned = angles(truth[1:, :, 3:], truth[:-1, :, 3:]).sum(axis=0).max()
    turns = path[..., 3:7] / np.linalg.norm(path[..., 3:7], axis=-1, keepdims=True)
    off = np.linalg.norm(path[..., :3] - truth[..., :3], axis=-1).max()
    return float(np.max([off / (0.03 * reach + 0.004),
                         angles(turns, truth[..., 3:]).max() / (0.03 * turned + 0.03)]))


def late_travel(path: Vector) -> float:
    return float(np.linalg.norm(path[-1, :, :3] - path[len(path) // 2, :, :3], axis=-1).max())


def is_as_labelled(path: Vector, scene: Entry, given: Entry, fault: Fault | None,
                   every: int) -> bool:
    truth = engines.simulate(scene, every)
    heights = path[:, 0, "xyz".index(scene["world"]["up"])]
    if not fault:
        creeps = late_travel(truth) < 1e-9 and late_travel(path) > 5e-5
        return deviation(path, truth) < 1 and not creeps
    if fault.name == "creep":
        return 1e-3 < late_travel(path) < 0.02
    if fault.name == "tunnelling":
        return bool(heights[-1] < -1)
    if fault.name == "penetration":
        return 0.2 < (0.2 - float(heights.min())) / 0.4 < 0.5
    if not deviation(path, truth) > (4 if fault.setting else 2):
        return False
    return bool(fault.setting) or deviation(path, engines.simulate(given, every)) < 1


def write_log(file: Path, draw: Draw, path: Vector, scene: Entry, family: Family,
              every: int) -> str:
    """Returns how it is written."""
    digits = draw.choice((".3f", ".4f", ".6f", ".7g", ".17g"))
    parts = {"full": list(range(13)), "poses": list(range(7))}
    if family in UNTURNED:
        parts |= {"positions": [0, 1, 2], "positions and velocities": [0, 1, 2, 7, 8, 9]}
    layout, interval = draw.choice(list(parts)), every * scene["world"]["dt"]
    lines = [",".join(COLUMNS[:2] + [COLUMNS[2 + i] for i in parts[layout]])]
    for frame, states in enumerate(path[..., parts[layout]].tolist()):
        for body, state in zip(engines.moving(scene), states):
            lines.append(",".join([format(frame * interval, digits), body["name"],
                                   *(format(value, digits) for value in state)]))
    file.write_text("\n".join(lines) + "\n")
    return f"{1 / interval:.0f} Hz, every {every}, %{digits}, {layout}"


def make_trial(folder: Path, seed: int, number: int, family: Family, fault: Fault | None,
               names: list[str]) -> Entry:
    """Returns its entry of the index, which is empty if no draw gave what was wanted."""
    for attempt in range(DRAWS):
        draw = Draw(f"{seed} {number} {attempt}")
        hosts = [name for name in names
                 if name in engines.HOSTS.get(fault.setting if fault else "", names)]
        if not hosts:
            break
        engine, (rate, every), scene = draw.choice(hosts), draw.choice(CLOCKS), family(draw)
        scene["world"] |= {"dt": 1 / rate, "ticks": round(scene["world"].pop("duration") * rate)}
        given = copy.deepcopy(scene)
        if fault and fault.change:
            fault.change(draw, given)
        try:
            path = engines.record(engine, given, fault.setting if fault else "", number)[::every]
        except Unsupported:
            continue
        if is_as_labelled(path, scene, given, fault, every):
            truth = fault.name if fault else "sound"
            name = f"{Path(engine).name}_{family.__name__}_{truth}_{number}"
            finding, *also = fault.findings.split() if fault else [""]
            (folder / f"{name}.yaml").write_text(json.dumps(scene) + "\n")
            (folder / f"{name}.given.json").write_text(json.dumps(given) + "\n")
            log = write_log(folder / f"{name}.csv", draw, path, scene, family, every)
            return {name: {"engine": Path(engine).name, "options": "", "truth": truth, "log": log,
                           "finding": finding or None, "also": " ".join(also)}}
    print(f"no recording of {family.__name__}, {fault.name if fault else 'sound'}")
    return {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--peers", type=Path, nargs="*", default=[], help="built from peer.c")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the recordings and their index")
    arguments = parser.parse_args()
    names = engines.available(arguments.peers)
    if not names:
        sys.exit("no engine to record: pip install mujoco pybullet")
    plan: list[tuple[Family, Fault | None]] = [(family, None) for family in SOUND * 3]
    plan += [(fault.family, fault) for fault in FAULTS * 2]
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        index: Entry = {}
        for number, (family, fault) in enumerate(plan):
            index |= make_trial(folder, arguments.seed, number, family, fault, names)
        (folder / "_index.yaml").write_text(json.dumps(index, indent=1) + "\n")
        score(arguments.program, folder)


if __name__ == "__main__":
    main()
