"""Balances a pole on a cart, with linear state feedback that is worked out on each tick.

    python3 cartpole.py
"""

import sys
from pathlib import Path

import numpy as np

import ohaosim

# Newtons for each of the cart's position and velocity, and the pole's angle and spin. They put all
# four poles of the linearised system near -2 per second.
GAINS = np.array([1.115, 2.230, -27.94, -6.956])


def main() -> int:
    world = ohaosim.World(Path(__file__).with_name("cartpole.yaml"))
    cart, pole = world.bodies.index("cart"), world.bodies.index("pole")
    while world.stop_reason == "running":
        state = [world.position[cart, 0], world.velocity[cart, 0],
                 world.evaluate("pole.angle"), world.angular_velocity[pole, 2]]
        world.apply_force(cart, [GAINS @ state, 0])
        world.step()

    lean = world.evaluate("pole.angle / deg")
    print(f"After {world.time:g} s the pole leans by {lean:.1e} degrees.")
    print(f"The controller did {world.ledger['external']['work']:.5f} J of work.")
    print("Findings:", ", ".join(finding["code"] for finding in world.findings) or "none")
    return 0 if all(expectation["passed"] for expectation in world.expectations) else 1


if __name__ == "__main__":
    sys.exit(main())
