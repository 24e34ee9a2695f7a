"""The scenes of the audit's trials, and the faults that are planted in them."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Entry = dict[str, Any]
GRAVITY = 9.81


class Draw(random.Random):
    """Makes the parts of one scene. Places are given as ahead, aside and up."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.up = self.choice("yz")

    def at(self, ahead: float, aside: float, up: float) -> list[float]:
        return [ahead, aside, up] if self.up == "z" else [ahead, up, -aside]

    def number(self, low: float, high: float) -> float:
        return round(self.uniform(low, high), 3)

    def wrong(self) -> float:
        return self.choice((self.number(0.5, 0.75), self.number(1.3, 1.7)))

    def scene(self, seconds: float, bodies: list[Entry], gravity: float = GRAVITY,
              **more: list[Entry]) -> Entry:
        world = {"up": self.up, "gravity": self.at(0, 0, -gravity), "duration": seconds}
        return {"world": world, "bodies": bodies, **more}

    def ball(self, name: str, radius: float, position: list[float], **keys: Any) -> Entry:
        return {"name": name, "mass": self.number(0.5, 4), "position": position,
                "shapes": [{"type": "sphere", "radius": radius}], **keys}

    def box(self, name: str, size: list[float], position: list[float], **keys: Any) -> Entry:
        return {"name": name, "mass": self.number(0.5, 4), "position": position,
                "shapes": [{"type": "box", "size": [abs(side) for side in size]}], **keys}

    def floor(self, tilt: float = 0, **keys: Any) -> Entry:
        plane = {"type": "plane", "normal": self.at(math.sin(tilt), 0, math.cos(tilt))}
        return {"name": "floor", "type": "static", "shapes": [plane], **keys}


def flight(draw: Draw) -> Entry:
    velocity = draw.at(draw.number(-5, 5), draw.number(-2, 2), draw.number(3, 10))
    return draw.scene(2, [draw.ball("a", 0.1, draw.at(0, 0, 10), velocity=velocity)])


def drag(draw: Draw) -> Entry:
    return flight(draw) | {"forces": [{"type": "drag", "linear": draw.number(0.5, 1)}]}


def thrust(draw: Draw) -> Entry:
    force = draw.at(draw.choice((0, 8)), 0, draw.number(10, 30))
    return flight(draw) | {"forces": [{"type": "constant", "force": force, "start": 0.4,
                                       "stop": draw.choice((0.8, 1, 1.2))}]}


def tumble(draw: Draw) -> Entry:
    spin = [draw.number(1, 3.5) for _ in range(3)]
    return draw.scene(2, [draw.box("a", [0.2, draw.number(0.35, 0.45), 0.7], [0, 0, 0],
                                   angular_velocity=spin, velocity=[0.5, 0, 0])], gravity=0)


def spring(draw: Draw) -> Entry:
    bodies = [draw.ball("a", 0.1, [0, 0, 0]),
              draw.ball("b", 0.1, [draw.number(1.3, 1.5), 0, 0], velocity=draw.at(0, 0.2, 0))]
    link = {"type": "spring", "a": "a", "b": "b", "stiffness": draw.number(20, 60),
            "rest_length": 1}
    return draw.scene(3, bodies, gravity=0, forces=[link])


def damper(draw: Draw) -> Entry:
    scene = spring(draw)
    scene["forces"][0]["damping"] = draw.number(1, 2)
    return scene


def floor_spring(draw: Draw) -> Entry:
    scene = spring(draw)
    for body in scene["bodies"]:
        body |= {"friction": 0, "position": draw.at(body["position"][0], 0, 0.1)}
    return draw.scene(2, [*scene["bodies"], draw.floor(friction=0)], forces=scene["forces"])


def hinge(draw: Draw, body: str, ahead: float = 0, **keys: Any) -> Entry:
    return {"type": "hinge", "a": body, "anchor": draw.at(ahead, 0, 2), "axis": draw.at(0, 1, 0),
            **keys}


def pendulum(draw: Draw) -> Entry:
    length, angle = draw.number(0.5, 1.5), draw.number(0.5, 1.5)
    bob = draw.ball("a", 0.08, draw.at(length * math.sin(angle), 0, 2 - length * math.cos(angle)))
    return draw.scene(3, [bob], joints=[hinge(draw, "a")])


def damped_pendulum(draw: Draw) -> Entry:
    scene = pendulum(draw)
    scene["joints"][0]["damping"] = draw.number(0.5, 1)
    return scene


def rubbing_pendulum(draw: Draw) -> Entry:
    scene = pendulum(draw)
    scene["joints"][0]["friction"] = draw.number(0.5, 1)
    return scene


def blown_pendulum(draw: Draw) -> Entry:
    return pendulum(draw) | {"forces": [{"type": "constant", "force": [draw.number(4, 8), 0, 0]}]}


def conical_pendulum(draw: Draw) -> Entry:
    rate, reach = draw.number(1, 3), draw.number(0.4, 0.8)
    bob = draw.ball("a", 0.08, draw.at(reach, 0, 1.2), velocity=draw.at(0, rate * reach, 0),
                    angular_velocity=draw.at(0, 0, rate))
    return draw.scene(2, [bob], joints=[{"type": "ball", "a": "a", "anchor": draw.at(0, 0, 2)}])


def double_pendulum(draw: Draw) -> Entry:
    length = draw.number(0.5, 1)
    rods = [draw.box(name, draw.at(length, 0.08, 0.08), draw.at((i + 0.5) * length, 0, 2))
            for i, name in enumerate("ab")]
    return draw.scene(1.2, rods, joints=[hinge(draw, "a"), hinge(draw, "b", length, b="a")])


def slider(draw: Draw) -> Entry:
    rail = {"type": "slider", "a": "a", "axis": draw.at(1, 0, draw.number(0.3, 1))}
    tether = {"type": "spring", "a": "a", "point_b": draw.at(1, 0, 1.5),
              "stiffness": draw.number(20, 50), "rest_length": 1.8}
    return draw.scene(3, [draw.box("a", [0.2] * 3, [0, 0, 0])], joints=[rail], forces=[tether])


def bounce(draw: Draw) -> Entry:
    surface = {"restitution": draw.number(0.6, 0.75), "friction": 0}
    ball = draw.ball("a", draw.number(0.15, 0.3), draw.at(0, 0, draw.number(1.5, 2.5)),
                     velocity=[draw.choice((0, 0.5)), 0, 0], **surface)
    return draw.scene(2.2, [ball, draw.floor(**surface)])


def collision(draw: Draw) -> Entry:
    surface = {"restitution": draw.number(0.5, 0.75), "friction": 0}
    return draw.scene(1.2, [
        draw.ball("a", 0.25, [-1.5, 0, 0], velocity=[draw.number(2, 3), 0, 0], **surface),
        draw.ball("b", 0.25, [0, draw.choice((0, 0.15)), 0], **surface)], gravity=0)


def slide(draw: Draw) -> Entry:
    friction, speed, heading = draw.number(0.25, 0.5), draw.number(3, 5), draw.choice((0, 0.6))
    crate = draw.box("a", draw.at(0.6, 0.6, 0.3), draw.at(0, 0, 0.15), friction=friction,
                     velocity=draw.at(speed * math.cos(heading), speed * math.sin(heading), 0))
    return draw.scene(2, [crate, draw.floor(friction=friction)])


def pushed(draw: Draw) -> Entry:
    scene = slide(draw)
    crate = scene["bodies"][0]
    push = {"type": "constant", "force": [round(crate["mass"] * 7, 2), 0, 0], "stop": 1}
    crate["velocity"] = [0, 0, 0]
    return scene | {"forces": [push]}


def on_slope(draw: Draw, body: Entry, tilt: float, friction: float) -> Entry:
    body |= {"position": draw.at(0.15 * math.sin(tilt), 0, 0.15 * math.cos(tilt)),
             "orientation": [math.cos(tilt / 2), *draw.at(0, math.sin(tilt / 2), 0)],
             "friction": friction}
    return draw.scene(2, [body, draw.floor(tilt, friction=friction)])


def slope_slide(draw: Draw) -> Entry:
    crate = draw.box("a", draw.at(0.6, 0.6, 0.3), [])
    return on_slope(draw, crate, draw.number(0.5, 0.7), draw.number(0.2, 0.3))


def slope_rest(draw: Draw) -> Entry:
    crate = draw.box("a", draw.at(0.6, 0.6, 0.3), [])
    return on_slope(draw, crate, draw.number(0.2, 0.4), draw.number(0.55, 0.8))


def rolling(draw: Draw) -> Entry:
    return on_slope(draw, draw.ball("a", 0.15, []), draw.number(0.1, 0.25), 0.6)


def stack(draw: Draw) -> Entry:
    side = draw.number(0.4, 1)
    crates = [draw.box(name, [side] * 3, draw.at(0, 0, (i + 0.5) * side))
              for i, name in enumerate("abcd"[:draw.randint(2, 4)])]
    return draw.scene(2, [*crates, draw.floor()])


def drop(draw: Draw) -> Entry:
    return draw.scene(1.5, [draw.box("a", [0.4] * 3, draw.at(0, 0, draw.number(0.6, 1.2))),
                            draw.floor()])


def shot(draw: Draw) -> Entry:
    ball = draw.ball("a", 0.02, draw.at(0, 0, draw.number(4, 6)),
                     velocity=draw.at(0, 0, -draw.number(30, 60)))
    slab = {"name": "slab", "type": "static",
            "shapes": [{"type": "box", "size": [abs(side) for side in draw.at(4, 4, 0.03)]}]}
    return draw.scene(0.6, [ball, slab])


Family = Callable[[Draw], Entry]
Change = Callable[[Draw, Entry], None]

SOUND: list[Family] = [
    flight, drag, thrust, tumble, spring, damper, floor_spring, pendulum, damped_pendulum,
    rubbing_pendulum, blown_pendulum, conical_pendulum, double_pendulum, slider, bounce, collision,
    slide, pushed, slope_slide, slope_rest, rolling, stack, drop,
]
# Nothing in these depends on how a body is turned, so a log may leave that out.
UNTURNED: list[Family] = [flight, drag, thrust, spring, damper, floor_spring, bounce, collision,
                          shot]


def scale(section: str, key: str, *entries: int, by: float | None = None) -> Change:
    def change(draw: Draw, scene: Entry) -> None:
        factor = draw.wrong() if by is None else by
        for entry in [scene[section][i] for i in entries] or [scene[section]]:
            value = entry[key]
            entry[key] = [x * factor for x in value] if isinstance(value, list) else value * factor
    return change


def put(section: str, key: str, low: float, high: float, *entries: int) -> Change:
    def change(draw: Draw, scene: Entry) -> None:
        value = draw.number(low, high)
        for i in entries or (0,):
            scene[section][i][key] = value
    return change


def product(key: str) -> Change:
    def change(_: Draw, scene: Entry) -> None:
        scene["world"]["combine"] = {key: "multiply"}
    return change


def inertia(*ratios: float) -> Change:
    """Gives a body the moments of another of the same mass: ratios to it, in m^2."""
    def change(_: Draw, scene: Entry) -> None:
        body = scene["bodies"][0]
        body["inertia"] = [body["mass"] * ratio for ratio in ratios]
    return change


def loosen(draw: Draw, scene: Entry) -> None:
    """A soft spring stands for the ball joint, and stretches by about the bob's width."""
    bob, anchor = scene["bodies"][0], scene.pop("joints")[0]["anchor"]
    stiffness = bob["mass"] * GRAVITY / draw.number(0.1, 0.2)
    scene["forces"] = [{"type": "spring", "a": "a", "point_b": anchor, "rest_length": 0,
                        "point_a": [p - q for p, q in zip(anchor, bob["position"])],
                        "stiffness": stiffness, "damping": math.sqrt(stiffness * bob["mass"])}]


@dataclass
class Fault:
    """The engine gets a changed scene, or has a setting of audit_engines.py."""

    name: str
    family: Family
    findings: str  # any of them names it rightly: a recording cannot tell those causes apart
    change: Change | None = None
    setting: str = ""


FORCE, MASS, CONTACT = "force-mismatch", "mass-mismatch", "contact-mismatch"
UNDECLARED, DROPPED, ENERGY = "undeclared-force", "dropped-force", "energy-injection"
FAULTS = [
    Fault("gravity", flight, FORCE, scale("world", "gravity")),
    Fault("gravity", bounce, FORCE, scale("world", "gravity")),
    Fault("gravity", double_pendulum, FORCE, scale("world", "gravity")),
    Fault("gravity", pendulum, f"{FORCE} {MASS}", scale("world", "gravity")),
    Fault("double_gravity", flight, "double-gravity", scale("world", "gravity", by=2)),
    Fault("damping", flight, UNDECLARED, put("bodies", "linear_damping", 0.1, 0.3)),
    Fault("damping", tumble, UNDECLARED, put("bodies", "angular_damping", 0.1, 0.4)),
    Fault("mass", damper, MASS, scale("bodies", "mass", 1)),
    Fault("mass", floor_spring, MASS, scale("bodies", "mass", 1)),
    Fault("mass", collision, MASS, scale("bodies", "mass", 1)),
    Fault("inertia", tumble, MASS, inertia(0.05, 0.025, 0.035)),
    Fault("inertia", rolling, MASS, inertia(*[0.15**2 * 2 / 3] * 3)),
    Fault("no_gyro", tumble, "missing-gyroscopic", inertia(0.04, 0.04, 0.04)),
    Fault("stiffness", damper, FORCE, scale("forces", "stiffness", 0)),
    Fault("stiffness", slider, FORCE, scale("forces", "stiffness", 0)),
    Fault("damper", damper, FORCE, scale("forces", "damping", 0, by=2.5)),
    Fault("no_damper", damper, DROPPED, scale("forces", "damping", 0, by=0)),
    Fault("dropped", blown_pendulum, DROPPED, scale("forces", "force", 0, by=0)),
    Fault("dropped", thrust, DROPPED, scale("forces", "force", 0, by=0)),
    Fault("push", pushed, FORCE, scale("forces", "force", 0, by=1.4)),
    Fault("lingering", thrust, "lingering-force", put("forces", "stop", 9, 9)),
    Fault("lingering", pushed, "lingering-force", put("forces", "stop", 9, 9)),
    Fault("one_sided", spring, "one-sided-force", setting="one_sided"),
    Fault("one_sided", floor_spring, "one-sided-force", setting="one_sided"),
    Fault("joint_damping", pendulum, UNDECLARED, put("joints", "damping", 0.2, 0.8)),
    Fault("joint_damping", double_pendulum, UNDECLARED, put("joints", "damping", 0.2, 0.6, 1)),
    Fault("joint_damping", damped_pendulum, FORCE, scale("joints", "damping", 0, by=2)),
    Fault("joint_friction", pendulum, UNDECLARED, put("joints", "friction", 0.4, 1)),
    Fault("joint_friction", slider, UNDECLARED, put("joints", "friction", 0.5, 1)),
    Fault("restitution", bounce, CONTACT, put("bodies", "restitution", 0.87, 0.95, 0, 1)),
    Fault("restitution", collision, CONTACT, put("bodies", "restitution", 0.1, 0.3, 0, 1)),
    Fault("product", bounce, CONTACT, product("restitution")),
    Fault("friction", slide, CONTACT, scale("bodies", "friction", 0, 1)),
    Fault("friction", slope_slide, CONTACT, scale("bodies", "friction", 0, 1)),
    Fault("product", slide, CONTACT, product("friction")),
    Fault("creep", slope_rest, "creep", setting="defaults"),
    Fault("tunnelling", shot, "tunnelling", setting="discrete"),
    Fault("penetration", drop, "deep-penetration", setting="soft"),
    Fault("gap", conical_pendulum, "joint-gap", loosen, "loose"),
    Fault("held_force", spring, ENERGY, setting="held"),
    Fault("flipped_damper", damper, ENERGY, scale("forces", "damping", 0, by=-0.25), "unphysical"),
    Fault("lively", bounce, ENERGY, put("bodies", "restitution", 1.15, 1.35, 0, 1), "unphysical"),
]
