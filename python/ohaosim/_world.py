"""One run of a scene, in this process."""

from __future__ import annotations

import contextlib
import copy
import ctypes
import json
import operator
import os
import threading
import time
from collections.abc import Mapping
from ctypes import byref, c_char_p, c_double, c_size_t, c_void_p
from typing import Any, NamedTuple, Optional, TypedDict, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ArgumentError
from ._library import CAccount, Vector, c_path, c_text, library
from ._scenes import Overrides, Scene, assignments, metrics_of, scene_text

Array = NDArray[np.float64]
Body = Union[str, int]

# As ohaosim_contact.
_CONTACT = np.dtype([("a", np.intp), ("b", np.intp), ("point", float, 3), ("normal", float, 3),
                     ("depth", float), ("force", float, 3)], align=True)
# Python sees Ctrl-C only between calls, so a long step is cut into calls of about this long.
_SECONDS_IN_A_CALL = 0.05


class Account(TypedDict):
    """What one source has delivered to the dynamic bodies since tick 0."""

    work: float
    impulse: Array
    angular_impulse: Array


def _numbers(value: ArrayLike, name: str) -> Array:
    try:
        return np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise ArgumentError(f"the {name} must be real numbers, not {value!r}") from None


class _Origin(NamedTuple):
    """What a world is made from. The path is the scene's file, or the folder of its text."""

    path: bytes
    text: Optional[bytes]
    overrides: list[bytes]
    threads: int


def _load(origin: _Origin) -> c_void_p:
    listed = (c_char_p * (len(origin.overrides) + 1))(*origin.overrides)
    scene, world = c_void_p(), c_void_p()
    if origin.text is None:
        library.ohaosim_scene_load(origin.path, listed, byref(scene))
    else:
        library.ohaosim_scene_parse(origin.text, origin.path or None, listed, byref(scene))
    try:
        library.ohaosim_world_create(scene, origin.threads, byref(world))
    finally:
        library.ohaosim_scene_free(scene)
    return world


class World:
    """A scene at tick 0, from a YAML or JSON file or from a dict.

    `set` changes params or paths, as --set does. `threads=0` takes the CPUs at hand, and no result
    depends on it. Arrays have a row for each of `bodies`, and are read-only copies. A body is
    given by its name or its row. In 2D a vector may have two components, and a torque, an angular
    velocity or an orientation may be one number.
    """

    _handle: Optional[c_void_p] = None

    def __init__(self, scene: Scene, set: Overrides = None, threads: int = 1) -> None:
        if not 0 <= operator.index(threads) < 2**31:
            raise ArgumentError(f"cannot step on {threads} threads")
        path, text = ((b"", c_text(scene_text(scene))) if isinstance(scene, Mapping)
                      else (c_path(scene), None))
        self._origin = _Origin(path, text, [c_text(each) for each in assignments(set)], threads)
        self._open()
        # A pickle may be loaded in another working directory. This one may have been removed.
        with contextlib.suppress(FileNotFoundError):
            self._origin = self._origin._replace(path=os.path.join(os.getcwdb(), path))

    def _open(self) -> None:
        self._lock = threading.RLock()
        self._handle = _load(self._origin)

    def _attributes(self) -> dict[str, Any]:
        """Those that a copy takes over, which include a subclass's."""
        return {name: value for name, value in vars(self).items()
                if name not in ("_handle", "_lock")}

    def _live(self) -> c_void_p:
        """Call it with the lock held, which keeps other threads out of the library."""
        if self._handle is None:
            raise ArgumentError("the world has been closed")
        return self._handle

    def _call(self, function: Any, *arguments: Any) -> Any:
        with self._lock:
            return function(self._live(), *arguments)

    def close(self) -> None:
        """Frees it now, without waiting for the garbage collector."""
        with self._lock:
            handle, self._handle = self._handle, None
            library.ohaosim_world_free(handle)

    def __del__(self, free: Any = library.ohaosim_world_free) -> None:
        free(self._handle)

    def __enter__(self) -> World:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def step(self, ticks: int = 1) -> None:
        """Takes so many ticks, also beyond the scene's duration, unless `stop_when` ends the run.

        Raises StoppedError if the run diverges, or had stopped before.
        """
        ticks = operator.index(ticks)
        if ticks < 0:
            raise ArgumentError(f"cannot step {ticks} ticks")
        with self._lock:
            library.ohaosim_step(self._live(), min(ticks, 1))
            batch, left = 1, ticks - 1
            while left > 0 and self.stop_reason != "stop_when":
                start = time.monotonic()
                library.ohaosim_step(self._live(), min(batch, left))
                left -= batch
                quick = time.monotonic() - start < _SECONDS_IN_A_CALL
                batch = 2 * batch if quick else (batch + 1) // 2

    def copy(self) -> World:
        """A world that goes on exactly as this one would."""
        handle = c_void_p()
        self._call(library.ohaosim_world_copy, byref(handle))
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _handle=handle, _lock=threading.RLock())
        return twin

    def __copy__(self) -> World:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> World:
        twin = memo[id(self)] = self.copy()
        vars(twin).update(copy.deepcopy(self._attributes(), memo))
        return twin

    def save(self) -> bytes:
        """A snapshot, for the same scene and the same build of ohaosim."""
        start, size = c_void_p(), c_size_t()
        with self._lock:
            library.ohaosim_save(self._live(), byref(start), byref(size))
            return ctypes.string_at(start, size.value)

    def restore(self, snapshot: bytes) -> None:
        """Goes back, or on, to what `save` gave."""
        data = memoryview(snapshot).tobytes()
        self._call(library.ohaosim_restore, data, len(data))

    def __getstate__(self) -> tuple[dict[str, Any], bytes]:
        return self._attributes(), self.save()

    def __setstate__(self, state: tuple[dict[str, Any], bytes]) -> None:
        vars(self).update(state[0])
        self._open()
        self.restore(state[1])

    @property
    def tick(self) -> int:
        return int(self._call(library.ohaosim_tick))

    @property
    def time(self) -> float:
        return float(self.evaluate("t"))

    @property
    def stop_reason(self) -> str:
        """"running"; "end" from the scene's duration on; or "stop_when" or "diverged"."""
        return str(self._call(library.ohaosim_stop_reason).decode())

    @property
    def state_hash(self) -> str:
        """As `ohaosim run` prints it."""
        return f"{self._call(library.ohaosim_state_hash):016x}"

    @property
    def bodies(self) -> list[str]:
        """The name of each row: the rigid bodies, and then the particles of soft ones."""
        with self._lock:
            return [library.ohaosim_body_name(self._live(), row).decode()
                    for row in range(library.ohaosim_body_count(self._live()))]

    def _read(self, which: int, width: int) -> Array:
        with self._lock:
            array = np.empty((library.ohaosim_body_count(self._live()), width))
            library.ohaosim_read(self._live(), which, array.ctypes.data, array.size)
        array.flags.writeable = False
        return array

    @property
    def position(self) -> Array:
        """Of the origin of each body's frame."""
        return self._read(0, 3)

    @property
    def orientation(self) -> Array:
        """Quaternions w, x, y, z."""
        return self._read(1, 4)

    @property
    def velocity(self) -> Array:
        """Of each centre of mass."""
        return self._read(2, 3)

    @property
    def angular_velocity(self) -> Array:
        """In the world's frame."""
        return self._read(3, 3)

    def evaluate(self, expression: str) -> Any:
        """A float, or an array for a vector, as a metric would give it now."""
        value, count = Vector(), c_size_t()
        self._call(library.ohaosim_evaluate, c_text(expression), value, byref(count))
        return value[0] if count.value == 1 else np.array(value[:])

    def _row(self, body: Body) -> int:
        if isinstance(body, str):
            row = c_size_t()
            self._call(library.ohaosim_find_body, c_text(body), byref(row))
            return row.value
        if not 0 <= operator.index(body) < 2**32:
            raise ArgumentError(f"there is no body {body}")
        return operator.index(body)

    def _is_flat(self) -> bool:
        return bool(self._call(library.ohaosim_dimensions) == 2)

    def _vector(self, value: Optional[ArrayLike], name: str, axial: bool = False) -> Any:
        if value is None:
            return None
        numbers = _numbers(value, name)
        if numbers.shape == (3,):
            return Vector(*numbers.tolist())
        if numbers.shape == (() if axial else (2,)) and self._is_flat():
            return Vector(0, 0, float(numbers)) if axial else Vector(*numbers)
        raise ArgumentError(f"the {name} must have the shape (3,), not {numbers.shape}")

    def _quaternion(self, value: Optional[ArrayLike]) -> Any:
        if value is None:
            return None
        numbers = _numbers(value, "orientation")
        if numbers.shape == () and self._is_flat() and np.isfinite(numbers):
            # The engine's own sine and cosine are the same on every machine.
            half = repr(float(numbers) / 2)
            numbers = np.array([self.evaluate(f"cos({half})"), 0, 0, self.evaluate(f"sin({half})")])
        if numbers.shape != (4,):
            raise ArgumentError(f"the orientation must be a finite quaternion, not {value!r}")
        return (c_double * 4)(*numbers)

    def apply_force(self, body: Body, force: ArrayLike, point: Optional[ArrayLike] = None) -> None:
        """Adds a force for the next tick, at a point in the body's frame or its centre of mass."""
        self._call(library.ohaosim_apply_force, self._row(body), self._vector(force, "force"),
                   self._vector(point, "point"))

    def apply_torque(self, body: Body, torque: ArrayLike) -> None:
        """Adds a torque for the next tick."""
        self._call(library.ohaosim_apply_torque, self._row(body),
                   self._vector(torque, "torque", axial=True))

    def set_pose(self, body: Body, position: Optional[ArrayLike] = None,
                 orientation: Optional[ArrayLike] = None) -> None:
        """Moves a body at once."""
        self._call(library.ohaosim_set_pose, self._row(body), self._vector(position, "position"),
                   self._quaternion(orientation))

    def set_velocity(self, body: Body, linear: Optional[ArrayLike] = None,
                     angular: Optional[ArrayLike] = None) -> None:
        """Changes a body's velocities at once."""
        self._call(library.ohaosim_set_velocity, self._row(body), self._vector(linear, "velocity"),
                   self._vector(angular, "angular velocity", axial=True))

    def set_key(self, path: str, value: ArrayLike) -> None:
        """Sets world.gravity, forces.NAME.KEY or joints.NAME.KEY, as an event can."""
        numbers = _numbers(value, "value")
        values = (self._vector(numbers, "value") if numbers.shape
                  else (c_double * 1)(float(numbers)))
        self._call(library.ohaosim_set_key, c_text(path), values, len(values))

    @property
    def ledger(self) -> dict[str, Account]:
        """By source. All that this class's methods bring in is under "external"."""
        accounts, count = ctypes.POINTER(CAccount)(), c_size_t()
        with self._lock:
            library.ohaosim_ledger(self._live(), byref(accounts), byref(count))
            return {each.source.decode(): Account(work=each.work, impulse=np.array(each.impulse[:]),
                                                  angular_impulse=np.array(each.angular_impulse[:]))
                    for each in accounts[:count.value]}

    @property
    def contacts(self) -> NDArray[np.void]:
        """Those of the last tick, with the fields a, b, point, normal, depth and force."""
        start, count = c_void_p(), c_size_t()
        with self._lock:
            library.ohaosim_contacts(self._live(), byref(start), byref(count))
            data = ctypes.string_at(start, count.value * _CONTACT.itemsize)
        return np.frombuffer(data, _CONTACT)

    def _report(self) -> Any:
        text = c_char_p()
        with self._lock:
            library.ohaosim_report(self._live(), byref(text))
            return json.loads(text.value or b"")

    @property
    def findings(self) -> list[dict[str, Any]]:
        """As `ohaosim run --json` would give them if the run ended now."""
        return list(self._report()["findings"])

    @property
    def metrics(self) -> dict[str, Any]:
        """The scene's metrics, if the run ended now. What has not been measured is NaN."""
        return metrics_of(self._report())

    @property
    def expectations(self) -> list[dict[str, Any]]:
        """The scene's `expect`, judged as if the run ended now."""
        return list(self._report()["expectations"])
