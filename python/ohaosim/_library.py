"""ohaosim.h, through ctypes, which releases the GIL for each call."""

import ctypes
import os
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Optional

from ._errors import ArgumentError, Error, SceneError, StoppedError

# The library and the program lie beside this file, or links to them do.
FOLDER = Path(__file__).absolute().parent
library = ctypes.CDLL(str(FOLDER / "libohaosim.so.0"))

Vector = c_double * 3


class CAccount(ctypes.Structure):
    _fields_ = [("source", c_char_p), ("work", c_double), ("impulse", Vector),
                ("angular_impulse", Vector)]


def _raise_error(error: Optional[int], *_: Any) -> Any:
    if error:
        kinds = {1: SceneError, 2: ArgumentError, 3: StoppedError}
        kind = kinds.get(library.ohaosim_error_code(error), Error)
        message = library.ohaosim_error_message(error).decode(errors="replace")
        library.ohaosim_error_free(error)
        raise kind(message)


def _declare(name: str, result: Any, *arguments: Any) -> None:
    """A result of `Error` stands for an error value, which is raised."""
    function = getattr(library, f"ohaosim_{name}")
    function.argtypes = arguments
    function.restype = c_void_p if result is Error else result
    if result is Error:
        function.errcheck = _raise_error


_declare("version", c_char_p)
_declare("error_code", c_int, c_void_p)
_declare("error_message", c_char_p, c_void_p)
_declare("error_free", None, c_void_p)
_declare("scene_load", Error, c_char_p, c_void_p, c_void_p)
_declare("scene_parse", Error, c_char_p, c_char_p, c_void_p, c_void_p)
_declare("scene_free", None, c_void_p)
_declare("world_create", Error, c_void_p, c_int, c_void_p)
_declare("world_copy", Error, c_void_p, c_void_p)
_declare("world_free", None, c_void_p)
_declare("step", Error, c_void_p, c_int64)
_declare("save", Error, c_void_p, c_void_p, c_void_p)
_declare("restore", Error, c_void_p, c_char_p, c_size_t)
_declare("tick", c_int64, c_void_p)
_declare("stop_reason", c_char_p, c_void_p)
_declare("state_hash", c_uint64, c_void_p)
_declare("dimensions", c_int, c_void_p)
_declare("body_count", c_size_t, c_void_p)
_declare("body_name", c_char_p, c_void_p, c_size_t)
_declare("find_body", Error, c_void_p, c_char_p, c_void_p)
_declare("read", Error, c_void_p, c_int, c_void_p, c_size_t)
_declare("evaluate", Error, c_void_p, c_char_p, c_void_p, c_void_p)
_declare("apply_force", Error, c_void_p, c_size_t, c_void_p, c_void_p)
_declare("apply_torque", Error, c_void_p, c_size_t, c_void_p)
_declare("set_pose", Error, c_void_p, c_size_t, c_void_p, c_void_p)
_declare("set_velocity", Error, c_void_p, c_size_t, c_void_p, c_void_p)
_declare("set_key", Error, c_void_p, c_char_p, c_void_p, c_size_t)
_declare("ledger", Error, c_void_p, c_void_p, c_void_p)
_declare("contacts", Error, c_void_p, c_void_p, c_void_p)
_declare("report", Error, c_void_p, c_void_p)


def c_text(text: str) -> bytes:
    """C would take a NUL for the end, and read less than was meant."""
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    if "\0" in text:
        raise ArgumentError(f"{text!r} has a NUL character")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise ArgumentError(f"{text[error.start]!r} is half of a character") from None


def c_path(path: Any) -> bytes:
    name = os.fsencode(path)
    if b"\0" in name:
        raise ArgumentError(f"{path!r} has a NUL character")
    return name
