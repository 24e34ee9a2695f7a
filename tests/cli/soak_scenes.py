"""Short random scenes that are valid but hard. Each is a function of its seed alone."""

import math
import random

INTEGRATORS = ["verlet"] * 6 + ["symplectic_euler", "explicit_euler", "implicit_euler", "rk4",
                                "symplectic4", "adaptive"]
SOLIDS = ["sphere", "box", "capsule", "cylinder", "hull", "mesh"]
FLATS = ["circle", "rect", "capsule", "polygon"]
PAIR_FORCES = ["spring", "bungee", "angular_spring", "magnetic"]
FIELDS = ["gravity", "point_gravity", "mutual_gravity", "constant", "acceleration", "drag",
          "fluid_drag", "explosion", "implosion", "vortex", "wind", "turbulence", "buoyancy",
          "surface_tension", "custom"]
JOINTS = ["ball", "hinge", "slider", "fixed", "distance"]


class Author(random.Random):
    """Draws every quantity round the scene's own units of length, mass and time."""

    def __init__(self, seed):
        super().__init__(seed)
        self.flat = self.chance(0.3)
        self.metre = self.choice([1, self.between(1e-3, 1e3)])
        self.kilogram = self.between(1, 1e3) * self.metre ** 3
        self.second = self.choice([1, math.sqrt(self.metre)])
        self.speed = self.metre / self.second
        self.newton = self.kilogram * self.speed / self.second
        self.mass_spread = self.choice([1, 3, 1e3])
        self.size_spread = self.choice([1, 2, 2, 30, 1e6])
        self.dt = self.second / self.choice([30, 60, 240, 240, 1000])
        self.ticks = self.randint(4, 30)
        self.places, self.bodies, self.movers, self.particles = [], [], [], []
        self.origins, self.point_masses = {}, set()

    def chance(self, share):
        return self.random() < share

    def between(self, low, high):
        return low * (high / low) ** self.random()

    def near(self, size, spread=30):
        return size * self.between(1 / spread, spread)

    def some(self, share, **keys):
        return {key: value for key, value in keys.items() if self.chance(share)}

    def several(self, make, *counts):
        return [make(index) for index in range(self.choice(counts))]

    def length(self):
        return self.between(max(1e-3, self.metre / self.size_spread),
                            min(1e3, self.metre * self.size_spread))

    def vector(self, size):
        return [self.gauss(0, size) for _ in range(2 if self.flat else 3)]

    def axial(self, size):
        return self.gauss(0, size) if self.flat else self.vector(size)

    def direction(self):
        return self.choice([self.vector(1), [0, 1, 0], [1, 0, 0]])

    def moment(self):
        return self.dt * self.randint(0, self.ticks)

    def place(self):
        """Often one that is taken already, or one where two bodies would just touch."""
        if self.places and self.chance(0.2):
            return self.choice(self.places)
        x, y, z = (self.choice([self.randint(0, 2), self.uniform(-1, 3)]) for _ in range(3))
        self.places.append([x * self.metre, (y + 0.5) * self.metre,
                            0 if self.flat else z * self.metre])
        return self.places[-1]

    def shape(self):
        kind, size = self.choice(FLATS if self.flat else SOLIDS), self.length()
        if kind in ("sphere", "circle"):
            return {"type": kind, "radius": size / 2}
        if kind in ("box", "rect"):
            return {"type": kind, "size": [self.choice([size, self.length()])
                                           for _ in range(2 if self.flat else 3)]}
        if kind == "capsule":
            return {"type": kind, "radius": size / self.choice([2, 4, 50]), "height": size}
        if kind == "cylinder":
            return {"type": kind, "radius": size / 2, "height": self.length()}
        if kind == "polygon":
            count = self.randint(3, 9)
            star = [(size * self.uniform(0.2, 1), math.tau * i / count) for i in range(count)]
            return {"type": kind, "points": [[r * math.cos(a), r * math.sin(a)] for r, a in star]}
        if kind == "hull":
            return {"type": kind, "points": self.several(lambda _: self.vector(size / 2), 4, 9, 30)}
        return {"type": kind, "scale": size,
                "vertices": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]],
                "triangles": [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]}

    def ground(self, _):
        wide = 20 * self.metre
        heights = [[self.gauss(0, self.metre / 3) for _ in range(5)] for _ in range(5)]
        shapes = [{"type": "plane"}, {"type": "plane"},
                  {"type": "plane", "normal": self.direction(), "offset": -self.metre}]
        if not self.flat:
            shapes.append({"type": "heightfield", "size": [wide, wide], "heights": heights})
        return {"type": "static", "shape": self.choice(shapes), **self.surface()}

    def surface(self):
        return self.some(0.3, friction=self.choice([0, 0.3, 1, 5]),
                         restitution=self.choice([0.3, 0.9, 1]),
                         rolling_friction=self.near(self.metre / 100))

    def body(self, index):
        body = {"name": f"b{index}", "position": self.place(), **self.surface(),
                **self.some(0.5, orientation="random")}
        self.bodies.append(body["name"])
        if self.chance(0.15):
            body["shapes"] = self.several(
                lambda _: {**self.shape(), **self.some(0.8, position=self.vector(self.metre))},
                2, 3)
        elif self.chance(0.95):
            body["shape"] = self.shape()
        turns = "shape" in body or "shapes" in body
        self.origins[body["name"]] = body["position"]
        if not turns:
            self.point_masses.add(body["name"])
        if index and turns and self.chance(0.15):
            sway = [f"{x} + {self.metre} * sin({self.near(3 / self.second, 5)} * t)"
                    for x in body["position"][:2 if self.flat else 3]]
            return {**body, **self.choice([
                {"type": "static"}, {"type": "kinematic", "motion": {"position": sway}},
                {"type": "kinematic", "velocity": self.vector(self.speed),
                 "angular_velocity": self.axial(1 / self.second)}])}
        self.movers.append(body["name"])
        if turns and self.chance(0.4):
            body["angular_velocity"] = self.axial(self.near(3 / self.second))
        return {**body, "mass": self.near(self.kilogram, self.mass_spread),
                **self.some(0.5, velocity=self.vector(self.near(3 * self.speed))),
                **self.some(0.04, linear_damping=self.near(1 / self.second),
                            angular_damping=self.near(1 / self.second),
                            gravity_scale=self.uniform(-1, 2), max_speed=self.near(self.speed),
                            lock=self.sample(["x", "y", "z", "rx", "ry", "rz"], self.randint(1, 6)),
                            one_way=self.direction(), enabled=False, can_sleep=False)}

    def crowd(self):
        """A heap, whose bodies touch, overlap or stand a little apart."""
        count, pitch = self.randint(100, 160), self.metre * self.choice([0.9, 1, 1, 1.05])
        shapes = ([{"type": "circle", "radius": self.metre / 2},
                   {"type": "rect", "size": [self.metre] * 2}] if self.flat else
                  [{"type": "sphere", "radius": self.metre / 2},
                   {"type": "box", "size": [self.metre] * 3}])
        shapes, surface = self.sample(shapes, self.randint(1, 2)), self.surface()
        self.ticks = min(self.ticks, 12)
        for i in range(count):
            x, y, z = (i % 12, i // 12, 0) if self.flat else (i % 5, i // 25, i // 5 % 5)
            self.bodies.append(f"c{i}")
            self.movers.append(f"c{i}")
            self.origins[f"c{i}"] = [x * pitch, y * pitch + self.metre / 2, z * pitch]
            yield {"name": f"c{i}", "shape": self.choice(shapes), **surface,
                   "mass": self.near(self.kilogram, self.mass_spread),
                   "position": self.origins[f"c{i}"],
                   **self.some(0.05, velocity=self.vector(3 * self.speed))}

    def soft_body(self, index):
        size = self.length()
        meshes = [{"type": "rope", "to": self.vector(size), "segments": self.randint(2, 12)},
                  {"type": "lattice", "size": size, "resolution": self.randint(2, 3)}]
        ring = {"type": "ring", "radius": size / 2, "segments": 8, "rings": self.randint(0, 1)}
        meshes += ([ring] if self.flat else
                   [{"type": "cloth", "size": size, "resolution": self.randint(2, 5)},
                    {"type": "sphere", "radius": size / 2, "subdivisions": self.randint(0, 1)}])
        mesh, stiffness = self.choice(meshes), 100 * self.newton / self.metre
        self.particles.append(f"s{index}[1]")
        self.ticks = min(self.ticks, 20)
        closed = mesh["type"] in ("ring", "sphere")
        return {"name": f"s{index}", "mesh": mesh, "position": self.place(),
                "mass": self.near(self.kilogram, self.mass_spread),
                **self.some(0.7, stiffness=self.near(stiffness, 1e3)),
                **self.some(0.5 * closed, preserve_volume={"ratio": self.near(1, 2)}),
                **self.some(0.2, velocity=self.vector(self.near(3 * self.speed)), pin=[0],
                            angular_velocity=self.axial(3 / self.second), self_collision=True,
                            damping=self.near(self.kilogram / self.second),
                            stretch_limits=[0.8, 1.1], particle_radius=size / 10,
                            shape_matching={"stiffness": self.near(stiffness)}),
                **self.some(0.05, lazy=[0], max_speed=self.near(self.speed))}

    def ends(self, particles=False):
        a = self.choice(self.movers + self.particles * particles)
        others = [name for name in self.bodies if name != a]
        return {"a": a, "b": self.choice(others)} if others and self.chance(0.75) else {"a": a}

    def turns(self, name):
        return name not in self.point_masses and name not in self.particles

    def points(self, ends):
        return self.some(0.4, **{f"point_{end}": self.vector(self.metre)
                                 for end in "ab" if self.turns(ends.get(end))})

    def pair_force(self, kind):
        ends = self.ends(particles=kind == "spring")
        if kind == "angular_spring" and not all(map(self.turns, ends.values())):
            return {**self.pair_force("spring"), "type": "spring"}
        if kind == "magnetic":
            strength = math.sqrt(self.newton) * self.metre
            return {**ends, "strength_a": self.gauss(0, strength), "strength_b": strength}
        lever = self.metre ** 2 if kind == "angular_spring" else 1
        keys = {**ends, "stiffness": self.near(100 * lever * self.newton / self.metre, 1e3),
                **self.some(0.5, damping=self.near(lever * self.kilogram / self.second))}
        if kind == "angular_spring":
            return keys
        return {**keys, **self.points(ends),
                **self.some(0.7, rest_length=self.choice([0, 0, self.length()]))}

    def field(self, kind):
        force, pull = self.near(10 * self.newton), self.near(10 * self.speed / self.second)
        density, reach = self.near(self.kilogram / self.metre ** 3), 5 * self.metre
        blast = {"center": self.place(), "magnitude": force, "radius": reach,
                 "falloff": self.choice(["quadratic", "linear", "constant"])}
        keys = {
            "gravity": {"acceleration": self.vector(pull)},
            "acceleration": {"acceleration": self.vector(pull)},
            "point_gravity": {"gm": pull * self.metre ** 2, **self.choice(
                [{"center": self.place()}, {"body": self.choice(self.bodies)}])},
            "mutual_gravity": {"G": pull * self.metre ** 2 / self.kilogram,
                               **self.some(0.5, softening=self.metre / 10, method="tree")},
            "constant": {"force": self.vector(force), "frame": self.choice(["world", "body"]),
                         **self.some(0.5, point=self.vector(self.metre))},
            "drag": {"linear": self.near(self.kilogram / self.second),
                     **self.some(0.5, quadratic=self.near(self.kilogram / self.metre),
                                 angular=self.near(self.newton * self.metre * self.second / 10))},
            "fluid_drag": {"density": density,
                           **self.some(0.5, flow=self.vector(self.speed), level=self.metre)},
            "explosion": blast,
            "implosion": blast,
            "vortex": {"center": self.place(), "magnitude": force, "radius": reach},
            "wind": {"force": self.vector(force), "gust": 0.5},
            "turbulence": {"magnitude": force, "scale": self.metre},
            "buoyancy": {"density": density, **self.choice(
                [{"level": self.metre / 2}, {"center": self.place(), "radius": reach / 2}]),
                **self.some(0.5, drag=self.near(self.kilogram / self.second))},
            "surface_tension": {"tension": force / reach, "level": self.metre / 2},
            "custom": {"force": [f"{force} * sin(t)", f"-{force / reach} * it.position.y", 0]},
        }[kind]
        region = {"type": "circle" if self.flat else "sphere", "radius": reach / 2}
        return {**keys, **self.some(0.1, region=region, targets=[self.choice(self.movers)])}

    def force(self, index):
        kind = self.choice(2 * PAIR_FORCES + FIELDS + ["spring", "mutual_gravity"])
        return {"name": f"f{index}", "type": kind, **self.some(0.1, start=self.moment()),
                **(self.pair_force(kind) if kind in PAIR_FORCES else self.field(kind))}

    def travel(self, unit, bound):
        """The keys of a hinge or a slider, whose coordinate is of about this size."""
        load = self.near(10 * self.newton * self.metre / unit)
        motor = {"speed": self.gauss(0, 5 * unit / self.second), **self.some(0.6, **{bound: load})}
        return self.some(0.35, motor=motor,
                         limits=[-self.choice([0, self.random()]) * unit, self.random() * unit / 4],
                         spring={"stiffness": load / unit, "damping": load * self.dt / unit})

    def tether(self, ends):
        """The keys of a distance joint: a rope, taut or slack, a rod or a spring."""
        if ends["a"] in self.origins and self.chance(0.5):
            span = math.dist(self.origins[ends["a"]], self.origins.get(ends.get("b"), [0, 0, 0]))
            return {"max_length": self.choice([1, 1.02, 2]) * span or self.length(),
                    **self.some(0.3, min_length=0.99 * span)}
        spring = {"length": self.length(), "stiffness": self.near(100 * self.newton / self.metre)}
        aside = {"point_b": self.vector(self.metre)} if self.turns(ends.get("b")) else spring
        return {**self.points(ends), **self.choice([aside, spring])}

    def joint(self, index):
        ends = self.ends(particles=True)
        kind = self.choice(JOINTS) if all(map(self.turns, ends.values())) else "distance"
        keys = {"name": f"j{index}", "type": kind, **ends,
                **self.some(0.15, collide=True, break_force=self.near(100 * self.newton))}
        if kind == "distance":
            return {**keys, **self.tether(ends)}
        if kind == "slider":
            return {**keys, "axis": self.direction(), **self.travel(self.metre, "max_force")}
        keys.update(self.some(0.7, anchor=self.place()))
        if kind == "hinge":
            keys.update(self.travel(1, "max_torque"), **({} if self.flat else
                                                         {"axis": self.direction()}))
        if kind == "ball" and not self.flat and self.chance(0.5):
            keys.update(axis=self.direction(), cone=self.random(), twist=[-0.1, self.random()])
        return keys

    def linkage(self, count):
        """Most have no closed loop. One that has will often jam."""
        joints = [self.joint(index) for index in range(count)]
        if self.chance(0.1):
            return joints
        group = {name: name for name in self.movers + self.particles}
        tree = []
        for joint in joints:
            a, b = (group.get(joint.get(end)) for end in "ab")
            if a != b:
                a, b = (a, b) if a else (b, a)
                group = {name: b if each == a else each for name, each in group.items()}
                tree.append(joint)
        return tree

    def sensor(self, index):
        return {"name": f"zone{index}", "shape": self.shape(), "position": self.place(),
                **self.some(0.3, body=self.choice(self.bodies), gravity_free=True,
                            force=self.vector(self.newton))}

    def ray(self, index):
        return {"name": f"ray{index}", "origin": self.place(), "direction": self.direction(),
                "length": 10 * self.metre,
                **self.some(0.3, body=self.choice(self.bodies), all_hits=True,
                            hit_from_inside=True)}

    def event(self, switches):
        body, blow = self.choice(self.movers), self.near(self.kilogram * self.speed)
        action = self.choice([
            {"impulse": {"body": body, "value": self.vector(blow)}},
            {"radial_impulse": {"center": self.place(), "strength": blow,
                                "radius": 5 * self.metre}},
            {"set": {"body": body, "position": self.place()}},
            {"set": {"body": body, "velocity": self.vector(self.near(self.speed))}},
            {"set": {"body": body, "type": self.choice(["static", "kinematic", "dynamic"])}},
            {"set": {"path": "world.gravity", "value": self.vector(10)}},
            {"disable": self.choice(switches)}, {"enable": self.choice(switches)}])
        return {**action, **self.choice([{"at": self.moment()}, {"at": self.moment()},
                                         {"when": f"{body}.speed > {self.speed}"}])}

    def scene(self):
        bodies = self.several(self.body, 1, 2, 2, 3, 4, 6, 10)
        crowd = list(self.crowd()) if self.chance(0.06) else []
        scene = {"bodies": bodies + crowd + self.several(self.ground, 0, 1, 1, 1, 2),
                 "soft_bodies": self.several(self.soft_body, 0, 0, 0, 0, 0, 0, 1, 2),
                 "forces": self.several(self.force, 0, 0, 1, 2, 4),
                 "joints": self.linkage(self.choice([0, 0, 1, 2, 5, 80 if crowd else 0])),
                 "sensors": self.several(self.sensor, 0, 0, 0, 1),
                 "rays": self.several(self.ray, 0, 0, 0, 2)}
        switches = self.movers[:10] + [each["name"] for each in scene["forces"] + scene["joints"]]
        scene["events"] = self.several(lambda _: self.event(switches), 0, 0, 1, 4)
        scene["output"] = {"record": ["joint_force"] +
                           ["contacts", "contact_force"] * self.chance(0.4)}
        scene["world"] = {"dimensions": 2 if self.flat else 3, "dt": self.dt, "ticks": self.ticks,
                          "integrator": self.choice(INTEGRATORS), "seed": self.randrange(1000),
                          **self.some(0.2, sleep=True, gravity=[0, 0, 0]),
                          **self.some(0.1, solver={"substeps": self.randint(1, 4)})}
        return scene


def random_scene(seed):
    return Author(seed).scene()
