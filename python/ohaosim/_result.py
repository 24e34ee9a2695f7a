"""A result file, in memory."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._scenes import FilePath

if TYPE_CHECKING:
    import xarray


class Result(Mapping[str, NDArray[Any]]):
    """The datasets of a run or a sweep by their paths, as in `result["bodies/position"]`.

    `report` is what the command prints with --json. `passed` is whether it exited with 0.
    """

    def __init__(self, path: FilePath, report: dict[str, Any], passed: bool) -> None:
        import h5py  # which takes a while, and which World does without

        self.report = report
        self.passed = passed
        self._arrays: dict[str, NDArray[Any]] = {}
        self._axes: dict[str, list[str]] = {}
        self._units: dict[str, dict[str, str]] = {}

        # Groups share scales by hard links, which h5py's own walk would visit only once.
        def read_group(group: Any, prefix: str) -> None:
            for name, item in group.items():
                if isinstance(item, h5py.Group):
                    read_group(item, f"{prefix}{name}/")
                else:
                    self._read(prefix + name, item, h5py.check_string_dtype(item.dtype) is not None)

        with h5py.File(path, "r") as file:
            read_group(file, "")

    def _read(self, path: str, dataset: Any, is_text: bool) -> None:
        self._arrays[path] = np.asarray(dataset.asstr()[()] if is_text else dataset[()])
        self._axes[path] = [(axis[0].name if len(axis) else path).rpartition("/")[2]
                            for axis in dataset.dims]
        self._units[path] = {"units": dataset.attrs["units"]} if "units" in dataset.attrs else {}

    def __getitem__(self, path: str) -> NDArray[Any]:
        return self._arrays[path.lstrip("/")]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def _members(self, group: str) -> dict[str, str]:
        return {path.rpartition("/")[2]: path for path in self._arrays
                if path.rpartition("/")[0] == group.strip("/")}

    def _values(self, group: str) -> dict[str, Any]:
        return {name: self[path][()] for name, path in self._members(group).items()
                if self._axes[path] != [name]}

    @property
    def metrics(self) -> dict[str, Any]:
        """By name. A sweep's have a row for each run."""
        return self._values("metrics")

    @property
    def parameters(self) -> dict[str, NDArray[Any]]:
        """What a sweep varied, by key, with a row for each run."""
        return self._values("parameters")

    def to_xarray(self, group: str) -> xarray.Dataset:
        """One group, such as "bodies" or "metrics". A sweep's parameters come as coordinates."""
        import xarray

        def variables(group: str) -> dict[str, Any]:
            return {name: (self._axes[path], self[path], self._units[path])
                    for name, path in self._members(group).items()}

        data = variables(group)
        if not data:
            raise KeyError(f"the result has no group {group!r}")
        parameters = variables("parameters")
        return xarray.Dataset(data, {key: parameters[key] for key in parameters if key not in data})
