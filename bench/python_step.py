"""What a tick of a one-body scene costs from Python: `make bench-python`."""

import argparse
import timeit
from collections.abc import Callable

import ohaosim

SCENE = {"bodies": [{"name": "ball", "mass": 1, "shape": {"type": "sphere", "radius": 0.1}}]}


def microseconds(call: Callable[[], object], calls: int, rounds: int) -> float:
    return 1e6 * min(timeit.repeat(call, number=calls, repeat=rounds)) / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    world = ohaosim.World(SCENE)

    def control() -> None:
        world.apply_force(0, -world.position[0])
        world.step()

    inside = microseconds(lambda: world.step(100_000), 1, rounds) / 100_000
    print(f"{'a tick inside one step(100000)':<36}{inside:6.2f} us")
    calls: dict[str, Callable[[], None]] = {"step()": world.step,
                                            "position, apply_force and step()": control}
    for name, call in calls.items():
        cost = microseconds(call, 20_000, rounds)
        print(f"{name:<36}{cost:6.2f} us, {cost / inside:5.1f} times that")


if __name__ == "__main__":
    main()
