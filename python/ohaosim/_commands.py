"""The program's commands. Each runs it as a process, with its own HDF5."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Optional, Union

from ._errors import Error, SceneError
from ._library import FOLDER, c_path, c_text
from ._result import Result
from ._scenes import FilePath, Overrides, Scene, assignments, scene_text, value_text


def _operand(path: FilePath) -> str:
    """So that the program takes no file's name for an option, or for standard input."""
    name = os.fsdecode(c_path(path))
    return f"./{name}" if name.startswith("-") else name


def _call(command: str, scene: Scene, overrides: Overrides, words: list[str],
          options: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
    """Returns the report, and whether the physics passed."""
    text, name = (scene_text(scene), "-") if isinstance(scene, Mapping) else ("", _operand(scene))
    words = words + [os.fsdecode(c_text(f"--set={each}")) for each in assignments(overrides)]
    words += [f"--{name}={value}" for name, value in options.items() if value is not None]
    done = subprocess.run([FOLDER / "ohaosim", command, name, *words, "--json"],
                          input=c_text(text), capture_output=True, check=False)
    printed, complaint = (stream.decode(errors="replace") for stream in (done.stdout, done.stderr))
    if done.returncode not in (0, 1):
        message = complaint.rstrip("\n") or f"ohaosim ended with status {done.returncode}"
        raise (SceneError if done.returncode == 2 else Error)(message)
    return json.loads(printed), done.returncode == 0


def _result(command: str, scene: Scene, overrides: Overrides, output: Optional[FilePath],
            words: list[str], options: Mapping[str, Any]) -> Result:
    with tempfile.TemporaryDirectory(prefix="ohaosim-") as folder:
        path = os.path.join(folder, "result.h5") if output is None else _operand(output)
        return Result(path, *_call(command, scene, overrides, words, {**options, "output": path}))


def run(scene: Scene, set: Overrides = None, *, output: Optional[FilePath] = None,
        ticks: Optional[int] = None, duration: Optional[float] = None, dt: Optional[float] = None,
        every: Optional[int] = None, threads: Optional[int] = None) -> Result:
    """`ohaosim run`. The result file is kept only if `output` names it."""
    return _result("run", scene, set, output, [],
                   {"ticks": ticks, "duration": duration, "dt": dt, "every": every,
                    "threads": threads})


def sweep(scene: Scene, vary: Optional[Mapping[str, Union[str, Iterable[Any]]]] = None,
          set: Overrides = None, *, output: Optional[FilePath] = None,
          jobs: Optional[int] = None) -> Result:
    """`ohaosim sweep`. `vary` gives each key a list of values, or a range such as "10:1000:5"."""
    words = [f"--vary={key}=" +
             (values if isinstance(values, str) else ", ".join(map(value_text, values)))
             for key, values in (vary or {}).items()]
    return _result("sweep", scene, set, output, words, {"jobs": jobs})


def _pairs(mapping: Optional[Mapping[Any, str]]) -> Optional[str]:
    return ",".join(f"{key}={value}" for key, value in mapping.items()) if mapping else None


def audit(scene: Scene, recording: FilePath, set: Overrides = None, *,
          columns: Optional[Mapping[str, str]] = None, bodies: Optional[Mapping[Any, str]] = None,
          time_scale: Optional[float] = None, position: Optional[str] = None,
          tolerance: Optional[float] = None) -> dict[str, Any]:
    """`ohaosim audit`, of a CSV file or a result file. Returns what it prints with --json."""
    return _call("audit", scene, set, [_operand(recording)],
                 {"columns": _pairs(columns), "bodies": _pairs(bodies), "time-scale": time_scale,
                  "position": position, "tolerance": tolerance})[0]
