"""What the module raises."""


class Error(Exception):
    """The base of the others. By itself, a failure of the machine, such as a lack of memory."""


class SceneError(Error, ValueError):
    """A scene or another input is invalid. The message is the program's, with its place."""


class ArgumentError(Error, ValueError):
    """A value that a world cannot take, such as a NaN, an unknown name or a bad expression."""


class StoppedError(Error, RuntimeError):
    """The run has diverged, or has met its `stop_when`."""
