"""Hard random scenes end well: no crash, no hang, no NaN without a finding, and balanced books.

    test_soak.py [COUNT [FIRST_SEED]]

SOAK_COUNT and SOAK_FIRST stand in for the arguments. A seed that fails prints its scene.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import h5py
import numpy as np

from soak_scenes import random_scene
from support import PROGRAM

QUICK_COUNT = 100
HANG_SECONDS = 600
ROUNDING = 1e-9


def numbers_not_finite(file):
    found = []

    def look(path, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind == "f":
            if not np.isfinite(item[()]).all():
                found.append(path)

    file.visititems(look)
    return found


def momentum_gap(file, dt):
    """The worst miss of the books, as a share of the largest terms that they have summed.

    A joint's two impulses are such terms, though they cancel. A speed too small to change any
    position in a tick is no miss.
    """
    momentum, impulse = file["diagnostics/linear_momentum"][()], file["ledger/impulse"][()]
    groups = [file["bodies"], *file.get("soft", {}).values()]

    def weighed(name):
        return sum(np.abs(group[name][()]).sum(axis=2) @ group["mass"][()] for group in groups)

    gross = weighed("velocity") + np.abs(impulse).sum(axis=(1, 2))
    if "joints/force" in file:
        gross += dt * np.abs(file["joints/force"][()]).sum(axis=(1, 2))
    gap = np.abs(momentum - momentum[0] - impulse.sum(axis=1)).sum(axis=1)
    gap -= np.finfo(float).eps * weighed("position") / dt
    return (gap / np.maximum(np.maximum.accumulate(gross), np.finfo(float).tiny)).max()


def judge(scene, folder):
    """Returns what went wrong, if anything, and the codes of the run's findings."""
    source, result = folder / "scene.json", folder / "run.h5"
    source.write_text(json.dumps(scene))
    try:
        run = subprocess.run([PROGRAM, "run", source, "-o", result, "--threads", "1"], text=True,
                             capture_output=True, check=False, timeout=HANG_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no end after {HANG_SECONDS} s", []
    if run.returncode not in (0, 1) or "Sanitizer" in run.stderr or "runtime error" in run.stderr:
        return f"exit status {run.returncode}: {run.stderr.strip()}", []

    with h5py.File(result) as file:
        codes = [finding["code"] for finding in json.loads(file["findings"][()])]
        if "diverged" not in codes:
            if file["tick"][-1] != scene["world"]["ticks"]:
                return f"it stopped at tick {file['tick'][-1]} with no finding", codes
            if paths := numbers_not_finite(file):
                return f"not finite, with no finding: {', '.join(paths)}", codes
        with np.errstate(all="ignore"):
            gap = momentum_gap(file, scene["world"]["dt"])
    if gap > ROUNDING:
        return f"the momentum misses the ledger by {gap:.2g} of its terms", codes
    return None, codes


def main(count=os.environ.get("SOAK_COUNT", QUICK_COUNT), first=os.environ.get("SOAK_FIRST", 0)):
    failures, findings = 0, Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(first) + int(count)):
            scene = random_scene(seed)
            fault, codes = judge(scene, Path(folder))
            findings.update(codes)
            if fault:
                failures += 1
                print(f"seed {seed}: {fault}\n{json.dumps(scene)}", flush=True)
    print(f"{failures} of {count} seeds failed. Findings: {dict(findings.most_common())}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
