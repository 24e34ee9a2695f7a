"""Python's values, as the text of scenes and of overrides."""

import json
import math
import os
import re
from collections.abc import Mapping
from typing import Any, Optional, Union

import numpy as np

from ._errors import SceneError

FilePath = Union[str, "os.PathLike[str]"]
Scene = Union[FilePath, Mapping[str, Any]]
Overrides = Optional[Mapping[str, Any]]

# JSON leaves these as they are, but YAML refuses them or takes them for line breaks.
_NOT_VERBATIM = re.compile(r"[\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def _plain(value: Any) -> Any:
    """JSON has no infinity and no NaN, so they go as text, which the loader reads or refuses."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = (value.astype(float) if value.dtype == np.longdouble else value).tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _dump(value: Any, indent: Optional[int] = None) -> str:
    try:
        return json.dumps(_plain(value), indent=indent, ensure_ascii=False)
    except (TypeError, RecursionError) as error:
        raise SceneError(f"this cannot be part of a scene: {error}") from None


def scene_text(scene: Mapping[str, Any]) -> str:
    """A line for each value, so that an error shows the one at fault."""
    return _dump(scene, indent=1)


def value_text(value: Any) -> str:
    """As one would type it after --set KEY=. Text is quoted if YAML could take it for more."""
    if isinstance(value, str) and re.fullmatch(r"\w[\w.+*/^()-]*", value) and \
            value.lower() not in ("null", "true", "false"):
        return value
    return _NOT_VERBATIM.sub(lambda found: f"\\u{ord(found[0]):04x}", _dump(value))


def assignments(overrides: Overrides) -> list[str]:
    return [f"{key}={value_text(value)}" for key, value in (overrides or {}).items()]


def metrics_of(report: Mapping[str, Any]) -> dict[str, Any]:
    """Floats, and an array for each series. JSON's null is NaN."""
    return {name: np.array(value, dtype=float)[()] for name, value in report["metrics"].items()}
