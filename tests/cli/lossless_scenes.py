"""Seeded scenes in which no law dissipates: rolling, rocking, elastic and jointed.

Each lasts some tens of its own time scale, the root of its size over g, and at least 60 ticks.
"""

import math
import random

G = 9.81


def floor(**surface):
    return {"shape": {"type": "plane"}, **surface}


def count_up_to(draw, most):
    return round(most ** draw.random())


def rolling(draw, size):
    """Balls and wheels roll up a slope and back, alone or in two rows under one plank."""
    slope, speed = draw.uniform(0.02, 0.3), draw.uniform(0.5, 3) * math.sqrt(G * size)
    radius, count = size / 2, count_up_to(draw, 200)
    shape = draw.choice([{"type": "sphere", "radius": radius},
                         {"type": "cylinder", "radius": radius, "height": size / 2}])
    bodies = [floor(friction=1)] + [
        {"shape": shape, "friction": 1,
         "position": [400 * size * (-1) ** k, radius, 1.5 * size * (k // 2)],
         "orientation": {"axis": [1, 0, 0], "angle": math.pi / 2},
         "velocity": [speed, 0, 0], "angular_velocity": [0, 0, -speed / radius]}
        for k in range(count)]
    if count > 3 and draw.random() < 0.5:
        bodies.append({"shape": {"type": "box", "size": [2000 * size, size, 1.5 * size * count]},
                       "friction": 1, "mass": 1000 * size**3 * count, "velocity": [2 * speed, 0, 0],
                       "position": [0, 1.5 * size, 0.75 * size * (count // 2 - 1)]})
    return {"bodies": bodies, "world": {"gravity": [-G * math.sin(slope), -G * math.cos(slope), 0]}}


def rocking(draw, size):
    """Weighted balls rock on a rough floor, and coins wobble on their rims."""
    radius, friction = size / 2, draw.choice([0, 2])
    bodies = [floor(friction=friction)]
    for place in range(count_up_to(draw, 30)):
        tilt, z = draw.uniform(0.2, 0.9), 100 * size * place
        body = {"friction": friction, "orientation": {"axis": [0, 0, 1], "angle": tilt}}
        if draw.random() < 0.5:
            weight = {"type": "sphere", "radius": radius / 4, "position": [0, -0.6 * radius, 0],
                      "density": draw.uniform(2e4, 1e5)}
            body |= {"shapes": [{"type": "sphere", "radius": radius}, weight],
                     "position": [0, radius, z]}
        else:
            half, cos, sin = radius / 12, math.cos(tilt), math.sin(tilt)
            turn = math.sqrt(G * (radius * cos - half * sin) / sin
                             / ((radius**2 / 4 + half**2 / 3) * cos - radius * half / 2 * sin))
            spin = turn * sin * draw.uniform(1, 1.2)
            body |= {"shape": {"type": "cylinder", "radius": radius, "height": 2 * half},
                     "position": [0, radius * sin + half * cos, z],
                     "angular_velocity": [spin * (cos - sin / 12), spin * (sin + cos / 12), 0]}
        bodies.append(body)
    return {"bodies": bodies, "world": {}}


def elastic(draw, size):
    """Smooth elastic bodies fly about in a tub, with gravity or without."""
    count, surface = count_up_to(draw, 200), {"friction": 0, "restitution": 1}
    side, speed = math.ceil(count ** (1 / 3)), draw.uniform(1, 3) * math.sqrt(G * size)
    pitch = draw.uniform(1.8, 3) * size
    shape = draw.choice([{"type": "sphere", "radius": size / 2},
                         {"type": "box", "size": [size, 0.7 * size, 0.9 * size]},
                         {"type": "capsule", "radius": size / 3, "height": 1.5 * size}])
    walls = [([1, 0, 0], 0), ([0, 1, 0], 0), ([0, 0, 1], 0), ([-1, 0, 0], -side * pitch),
             ([0, -1, 0], -side * pitch), ([0, 0, -1], -side * pitch)]
    bodies = [{"shape": {"type": "plane", "normal": normal, "offset": offset}, **surface}
              for normal, offset in walls]
    bodies += [{"shape": shape, "orientation": "random", **surface,
                "position": [(k // side**axis % side + 0.5) * pitch for axis in range(3)],
                "velocity": [draw.gauss(0, speed) for _ in range(3)]} for k in range(count)]
    return {"bodies": bodies, "world": {"gravity": [0, -G * draw.choice([0, 1]), 0]}}


def jointed(draw, size):
    """Chains of bars or of point masses swing from a slant."""
    links, kind = count_up_to(draw, 12), draw.choice(["ball", "hinge", "distance"])
    bodies, joints = [], []
    for chain in range(count_up_to(draw, 200 // links // 4)):
        slant = draw.uniform(0.1, 1.5)

        def along(share, slant=slant, z=30 * size * chain):
            return [share * size * math.sin(slant), -share * size * math.cos(slant), z]

        for link in range(links):
            body = {"name": f"link_{chain}_{link}", "mass": 10 ** draw.uniform(-1, 1) * size**3}
            joint = {"type": kind, "a": body["name"]}
            if link > 0:
                joint["b"] = bodies[-1]["name"]
            if kind == "distance":
                body["position"] = along(link + 1)
                joint |= {} if link > 0 else {"point_b": along(0)}
            else:
                body |= {"shape": {"type": "box", "size": [size / 5, size, size / 5]},
                         "collides_with": [], "position": along(link + 0.5),
                         "orientation": {"axis": [0, 0, 1], "angle": slant}}
                joint |= {"anchor": along(link)} | ({"axis": [0, 0, 1]} if kind == "hinge" else {})
            bodies.append(body)
            joints.append(joint)
    return {"bodies": bodies, "joints": joints, "world": {}}


KINDS = [rolling, rocking, elastic, jointed]


def lossless_scene(seed):
    draw = random.Random(seed)
    size = 10 ** draw.uniform(-3, 1)
    scene = KINDS[seed % len(KINDS)](draw, size)
    scene["world"] |= {"seed": seed, "ticks": max(60, round(240 * 10 * math.sqrt(size / G)))}
    scene["metrics"] = {
        "change": {"value": "abs(energy.total - initial(energy.total))", "over": "max"},
        "kinetic": {"value": "energy.kinetic", "over": "max"}}
    return scene
