"""A deterministic physics simulator with a ledger of every force's work and impulse.

    world = ohaosim.World("scenes/spring.yaml", set={"k": 150})
    world.step(2000)
    print(world.position, world.ledger, world.findings)

`World` steps a scene in this process. `run`, `sweep` and `audit` are the program's commands.
"""

from ._commands import audit, run, sweep
from ._errors import ArgumentError, Error, SceneError, StoppedError
from ._library import library as _library
from ._result import Result
from ._world import Account, World

__version__: str = _library.ohaosim_version().decode()
__all__ = ["Account", "ArgumentError", "Error", "Result", "SceneError", "StoppedError", "World",
           "audit", "run", "sweep"]
