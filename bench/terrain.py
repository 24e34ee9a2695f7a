"""Writes the valley of scenes/moving/compounds.yaml, which is too large to keep.

usage: terrain.py FILE.obj
"""

import math
import sys
from pathlib import Path

COLUMNS, ROWS, CELL = 200, 150, 0.2  # two triangles to a cell, whose side is in metres


def height(x: float, z: float) -> float:
    return 0.02 * z * z + 0.1 * math.sin(0.9 * x) * math.cos(0.7 * z) + 0.02 * math.sin(3 * x + z)


def write_terrain(path: Path) -> None:
    with path.open("w") as file:
        for row in range(ROWS + 1):
            for column in range(COLUMNS + 1):
                x, z = CELL * (column - COLUMNS / 2), CELL * (row - ROWS / 2)
                file.write(f"v {x:.1f} {height(x, z):.6f} {z:.1f}\n")
        for row in range(ROWS):
            for column in range(COLUMNS):
                near = 1 + row * (COLUMNS + 1) + column
                far = near + COLUMNS + 1
                file.write(f"f {near} {far} {far + 1}\nf {near} {far + 1} {near + 1}\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_terrain(Path(sys.argv[1]))
