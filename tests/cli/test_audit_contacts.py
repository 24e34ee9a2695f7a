"""`ohaosim audit` on impacts, creep, overlaps, joint gaps and energy, from known motions."""

import math
import unittest

from support import CommandTest

G = 9.81
CODES = {"contact-mismatch", "creep", "tunnelling", "deep-penetration", "joint-gap",
         "energy-injection"}
FLOOR = "{name: floor, shape: {type: plane}, friction: 0}"
SLAB = "{name: floor, type: static, shape: {type: box, size: [4, 0.04, 4]}, friction: 0}"
BALL = "{name: a, mass: 1, shape: {type: sphere, radius: 0.1}, %s}"
BOX = "{name: a, mass: 1, shape: {type: box, size: [0.2, 0.2, 0.2]}, %s}"


def scene(*bodies, world="dt: 1/240", rest=""):
    return f"world: {{{world}}}\nbodies: [{', '.join(bodies)}]\n{rest}"


def bouncing(restitutions, drop=2.0, g=G):
    """The height above rest of a body that is dropped. It stays down after its last bounce."""
    def height(t):
        speed = math.sqrt(2 * g * drop)
        t += speed / g
        for restitution in [*restitutions, 0]:
            if t < 2 * speed / g:
                return speed * t - g * t * t / 2
            t -= 2 * speed / g
            speed *= restitution
        return 0
    return height


def stepped(acceleration, y, v, dt, count):
    """Symplectic Euler along one axis."""
    path = []
    for _ in range(count + 1):
        path.append(y)
        v += acceleration(y, v) * dt
        y += v * dt
    return lambda t: path[round(t / dt)]


class ContactTest(CommandTest):
    def audit(self, text, paths, seconds=2, rate=60, decimals=6, columns="x,y,z"):
        """The findings of contacts, joints and energy. Those that are notes go to `self.notes`."""
        self.write("s.yaml", text)
        paths = paths if isinstance(paths, dict) else {"a": paths}
        rows = [",".join([repr(i / rate), name] + [f"{x:.{decimals}f}" for x in path(i / rate)])
                for i in range(round(seconds * rate) + 1) for name, path in paths.items()]
        self.write("r.csv", "\n".join(["time,body," + columns] + rows))
        self.all = self.report("audit", "s.yaml", "r.csv", "--fail-on", "never")["findings"]
        own = [f for f in self.all if f["code"] in CODES]
        self.notes = {f["code"]: f for f in own if f["severity"] == "note"}
        return {f["code"]: f for f in own if f["severity"] != "note"}

    def expect(self, found, code, delta, **figures):
        self.assertEqual(set(found), {code})
        for name, value in figures.items():
            self.assertAlmostEqual(found[code]["measured"][name], value, delta=delta)
        return found[code]


class Restitution(ContactTest):
    def drop(self, restitutions, declared=0.6, body=BALL, drop=2.0, floor=FLOOR, **options):
        height = bouncing(restitutions, drop)
        text = scene(floor, body % f"position: [0, {drop + 0.1}, 0], restitution: {declared}")
        return self.audit(text, lambda t: (0, 0.1 + height(t), 0), **options)

    def test_it_is_measured_at_any_rate_and_precision(self):
        for rate, decimals in [(30, 6), (60, 3), (240, 4), (1000, 3)]:
            with self.subTest(rate=rate, decimals=decimals):
                self.assertEqual(self.drop([0.6] * 9, rate=rate, decimals=decimals), {})
                self.assertEqual(self.notes, {})
                found = self.drop([0.75] * 9, rate=rate, decimals=decimals)
                figures = self.expect(found, "contact-mismatch", 0.01, restitution=0.75,
                                      declared_restitution=0.6)["measured"]
                self.assertLess(figures["restitution_low"], 0.75)
                self.assertGreater(figures["restitution_high"], 0.75)

    def test_one_odd_bounce_among_good_ones_is_a_note(self):
        self.assertEqual(self.drop([0.8, 0.5, 0.8, 0.8, 0.8], declared=0.8, seconds=3), {})
        self.expect(self.notes, "contact-mismatch", 0.01, restitution=0.5)

    def test_a_body_that_does_not_bounce_at_all_is_found(self):
        for body in [BALL, BOX]:
            self.expect(self.drop([], body=body), "contact-mismatch", 0.01, restitution=0)

    def test_a_slow_impact_may_stick(self):
        self.assertEqual(self.drop([], drop=0.04, rate=240), {})

    def test_the_rebound_of_a_soft_contact_is_a_note(self):
        self.assertEqual(self.drop([0.14], declared=0, rate=240), {})
        self.expect(self.notes, "contact-mismatch", 0.01, restitution=0.14)

    def test_another_rule_of_combining_is_named(self):
        floor = "{name: floor, shape: {type: plane}, restitution: 0.5}"
        for rule, value in [("product", 0.4), ("mean", 0.65), ("minimum", 0.5)]:
            found = self.drop([value] * 9, declared=0.8, floor=floor)
            self.assertIn(f"the {rule} of", found["contact-mismatch"]["message"])

    def test_a_contact_that_lasts_several_frames_is_one_impact(self):
        omega, zeta = 200, 0.2
        height = stepped(lambda y, v: -G - (omega ** 2 * y + 2 * zeta * omega * v) * (y < 0),
                         0.5, 0, 1e-4, 6000)
        true = math.exp(-math.pi * zeta / math.sqrt(1 - zeta ** 2))
        for declared in [true, 0.8]:
            text = scene(FLOOR, BALL % f"position: [0, 0.6, 0], restitution: {declared}",
                         world="dt: 0.001")
            found = self.audit(text, lambda t: (0, 0.1 + height(t), 0), 0.6, 1000)
            self.assertEqual(bool(found), declared != true)
        self.expect(found, "contact-mismatch", 0.03, restitution=true)

    def test_two_balls_meet_off_centre_while_both_fly_fast(self):
        nx, ny, hit = math.sqrt(0.75), 0.5, 0.404

        def ball(x, y, speed, share):
            def path(t):
                push = share * (1 + 0.4) * 3 * nx * max(t - hit, 0)
                return x + speed * (t - hit) + push * nx, y + push * ny, 50 * t
            return path

        paths = {"a": ball(0, 0, 3, -0.75), "b": ball(0.2 * nx, 0.2 * ny, 0, 0.25)}
        for declared in [0.4, 0.7]:
            text = scene(BALL % f"position: [{-3 * hit}, 0, 0], restitution: {declared}",
                         "{name: b, mass: 3, shape: {type: sphere, radius: 0.1}, friction: 0}",
                         world="dt: 1/240, gravity: [0, 0, 0]")
            found = self.audit(text, paths, 1)
            self.assertEqual(bool(found), declared != 0.4)
        self.expect(found, "contact-mismatch", 0.01, restitution=0.4)

    def test_a_corner_rebounds_by_the_speed_of_its_own_point(self):
        tilt, speed, hit = 0.4, 3, 0.304
        arm, low = 0.1 * (math.sin(tilt) - math.cos(tilt)), 0.1 * (math.sin(tilt) + math.cos(tilt))
        inertia = 0.08 / 12
        impulse = (1 + 0.9) * speed / (1 + arm * arm / inertia)

        def path(t):
            moved = impulse * max(t - hit, 0)
            return 0, low - speed * (t - hit) + moved, tilt + arm * moved / inertia

        for declared in [0.9, 0.3]:
            text = scene(FLOOR, "{name: a, mass: 1, shape: {type: box, size: [0.2, 0.2]}, "
                         f"position: [0, {low + speed * hit}, 0], velocity: [0, {-speed}, 0], "
                         f"orientation: {{axis: [0, 0, 1], angle: {tilt}}}, "
                         f"restitution: {declared}}}",
                         world="dt: 0.001, dimensions: 2, gravity: [0, 0]")
            found = self.audit(text, path, 0.31, 1000, 9, "x,y,angle")
            self.assertEqual(bool(found), declared != 0.9)
        self.expect(found, "contact-mismatch", 0.03, restitution=0.9)

    def test_a_rising_platform_is_the_frame_of_the_bounce_and_may_add_energy(self):
        height = bouncing([0.9] * 9, 1)
        platform = ("{name: lift, type: kinematic, shape: {type: box, size: [2, 0.2, 2]}, "
                    "position: [0, -0.1, 0], velocity: [0, 2, 0]}")
        for declared in [0.9, 0.5]:
            text = scene(platform, BALL % f"position: [0, 1.1, 0], restitution: {declared}")
            found = self.audit(text, lambda t: (0, 0.1 + 2 * t + height(t), 0))
            self.assertEqual(bool(found), declared != 0.9)
        self.expect(found, "contact-mismatch", 0.01, restitution=0.9)

    def test_a_bounce_that_ends_higher_makes_energy(self):
        found = self.drop([math.sqrt(1.8)], seconds=2.2)
        self.assertAlmostEqual(found["energy-injection"]["measured"]["share"], 0.8, delta=0.05)
        self.assertIn("restitution", found["energy-injection"]["fix"])
        self.assertAlmostEqual(found["contact-mismatch"]["measured"]["restitution"], 1.342, 2)


class Creep(ContactTest):
    def slide(self, distance, friction=0.5, **options):
        text = scene(f"{{name: floor, shape: {{type: plane}}, friction: {friction}}}",
                     BOX % f"position: [0, 0.1, 0], friction: {friction}",
                     world="dt: 1/240, gravity: [3, -9, 0]")
        return self.audit(text, lambda t: (distance(t), 0.1, 0), **options)

    def test_a_steady_slip_inside_the_cone_is_creep(self):
        for decimals in [6, 4]:
            found = self.slide(lambda t: 0.002 * t, decimals=decimals)
            self.expect(found, "creep", 1e-4, speed=0.002, needed_friction=1 / 3)

    def test_a_very_slow_one_is_a_note(self):
        self.assertEqual(self.slide(lambda t: 5e-5 * t), {})
        self.expect(self.notes, "creep", 1e-6, speed=5e-5)

    def test_settling_accelerating_and_sliding_at_the_limit_are_not(self):
        for distance, friction in [(lambda t: -0.003 * math.expm1(-3 * t), 0.5),
                                   (lambda t: 0.01 * t * t, 0.5), (lambda t: 0.002 * t, 1 / 3)]:
            self.slide(distance, friction)
            self.assertNotIn("creep", [f["code"] for f in self.all])

    def test_a_box_that_rides_a_belt_does_not_creep(self):
        text = scene("{name: belt, type: kinematic, shape: {type: box, size: [2, 0.2, 2]}, "
                     "position: [0, -0.1, 0], velocity: [0.01, 0, 0]}",
                     BOX % "position: [0, 0.1, 0]", world="dt: 1/240, gravity: [3, -9, 0]")
        self.assertEqual(self.audit(text, lambda t: (0.01 * t, 0.1, 0)), {})
        self.expect(self.audit(text, lambda t: (0.013 * t, 0.1, 0)), "creep", 1e-4, speed=0.003)


class Overlaps(ContactTest):
    def test_a_body_that_skips_a_slab_between_frames_tunnels(self):
        for body in [BALL, BOX]:
            for x, hits in [(0, True), (2.2, False)]:
                found = self.audit(scene(SLAB, body % f"position: [{x}, 10.3, 0]"),
                                   lambda t: (x, 10.3 - 200 * t - G * t * t / 2, 0), 0.2)
                self.assertEqual(set(found), {"tunnelling"} if hits else set())

    def test_a_body_that_falls_or_sinks_through_a_floor_tunnels(self):
        for floor in [FLOOR, SLAB]:
            for height in [lambda t: 0.1 - G * t * t / 2, lambda t: 0.1 - 0.2 * t]:
                found = self.audit(scene(floor, BALL % "position: [0, 0.1, 0]"),
                                   lambda t: (0, height(t), 0))
                self.assertEqual(set(found), {"tunnelling"})

    def test_two_balls_that_ignore_each_other_tunnel_unless_they_may(self):
        paths = {"a": lambda t: (t - 1, 0.05, 0), "b": lambda t: (0, 0, 0)}
        text = scene(BALL % "position: [-1, 0.05, 0]", BALL.replace("a,", "b,") % "friction: 0",
                     world="gravity: [0, 0, 0]")
        self.assertEqual(set(self.audit(text, paths)), {"tunnelling"})
        self.assertEqual(self.audit(text + "no_collide: [[a, b]]", paths), {})

    def test_a_throw_over_a_wall_is_not_taken_along_its_chord(self):
        wall = "{name: wall, type: static, shape: {type: box, size: [0.1, 2, 2]}}"
        self.assertEqual(self.audit(scene(wall, BALL % "position: [-3, -9, 0]"),
                                    lambda t: (2 * t - 3, 1.3 - G * (t - 1.5) ** 2 / 2, 0), 3, 1),
                         {})

    def test_an_event_may_carry_a_body_across(self):
        text = scene(SLAB, BALL % "position: [0, 0.12, 0]", world="dt: 1/60, gravity: [0, 0, 0]",
                     rest="events: [{at: 1, set: {body: a, position: [0, -1, 0]}}]")
        self.assertEqual(self.audit(text, lambda t: (0, 0.12 if t <= 1 else -1, 0)), {})

    def test_an_overlap_is_a_note_up_to_a_tenth_of_the_thickness(self):
        def sink(depth):
            return self.audit(scene(FLOOR, BALL % "position: [0, 0.1, 0]"),
                              lambda t: (0, 0.1 + depth * math.expm1(-20 * t), 0))
        self.assertEqual((sink(0.001), self.notes), ({}, {}))
        self.assertEqual(sink(0.018), {})
        self.expect(self.notes, "deep-penetration", 1e-5, depth=0.018, share=0.09)
        self.expect(sink(0.022), "deep-penetration", 1e-5, depth=0.022, size=0.2)

    def test_the_overlap_that_a_scene_starts_with_is_not_the_engine_s(self):
        found = self.audit(scene(FLOOR, BALL % "position: [0, 0.03, 0]"),
                           lambda t: (0, 0.1 - 0.07 * math.exp(-9 * t), 0))
        self.assertEqual(found, {})


class JointGaps(ContactTest):
    def hang(self, stretch, joint="type: hinge, anchor: [0, 0, 0], axis: [0, 0, 1]"):
        text = scene(BALL % "position: [0, -1, 0]", rest=f"joints: [{{name: j, a: a, {joint}}}]")
        return self.audit(text, lambda t: (0, -1 + stretch * math.expm1(-20 * t), 0))

    def test_a_gap_is_a_note_up_to_a_tenth_of_the_size(self):
        self.assertEqual((self.hang(0.005), self.notes), ({}, {}))
        self.assertEqual(self.hang(0.09), {})
        self.expect(self.notes, "joint-gap", 1e-5, gap=0.09)
        self.expect(self.hang(0.11), "joint-gap", 1e-5, gap=0.11, size=1)

    def test_a_joint_that_can_break_may_part(self):
        self.assertEqual(self.hang(0.5, "type: ball, anchor: [0, 0, 0], break_force: 5"), {})

    def test_a_hinge_that_passes_its_limit_is_found(self):
        text = scene(BALL % "position: [0, 0, 0]",
                     rest="joints: [{name: j, type: hinge, a: a, anchor: [0, 0, 0], "
                     "axis: [0, 0, 1], limits: [-1, 1]}]")
        found = self.audit(text, lambda t: (0, 0, 0, math.cos(t / 3), 0, 0, math.sin(t / 3)),
                           columns="x,y,z,qw,qx,qy,qz")
        self.expect(found, "joint-gap", 1e-4, angle=1 / 3)


class Energy(ContactTest):
    SPRING = scene("{name: a, mass: 1, position: [1.3, 0, 0]}",
                   "{name: post, type: static}", world="dt: 1/60, gravity: [0, 0, 0]",
                   rest="forces: [{type: spring, a: a, b: post, stiffness: 50, rest_length: 1}%s]")

    def swing(self, ratio, **options):
        """Its energy grows by this ratio in 3 s."""
        return self.audit(self.SPRING % "", lambda t: (
            1 + 0.3 * ratio ** (t / 6) * math.cos(math.sqrt(50) * t), 0, 0), 3, **options)

    def test_a_gain_is_a_note_up_to_a_tenth(self):
        for rate, decimals in [(15, 6), (60, 3), (1000, 4)]:
            self.assertEqual((self.swing(1, rate=rate, decimals=decimals), self.notes), ({}, {}))
        self.assertEqual(self.swing(1.07), {})
        self.expect(self.notes, "energy-injection", 0.015, share=0.07)
        self.expect(self.swing(1.15), "energy-injection", 0.02, share=0.15)
        self.expect(self.swing(3), "energy-injection", 0.15, share=2)

    def test_symplectic_euler_gains_nothing(self):
        x = stepped(lambda x, v: -50 * (x - 1), 1.3, 0, 1 / 60, 180)
        self.assertEqual((self.audit(self.SPRING % "", lambda t: (x(t), 0, 0), 3), self.notes),
                         ({}, {}))

    def test_a_declared_force_may_supply_energy(self):
        push = stepped(lambda x, v: -50 * (x - 1) + 0.3 * v, 1.3, 0, 1 / 6000, 18000)
        text = self.SPRING % ", {type: custom, targets: [a], force: 0.3 * it.velocity}"
        self.assertEqual((self.audit(text, lambda t: (push(t), 0, 0), 3), self.notes), ({}, {}))

    def test_a_motor_supplies_no_more_than_its_effort_allows(self):
        def spin_up(effort):
            text = scene(BALL % "position: [0, 0, 0]", world="dt: 1/240, gravity: [0, 0, 0]",
                         rest="joints: [{type: hinge, a: a, anchor: [0, 0, 0], axis: [0, 0, 1], "
                         f"motor: {{speed: 50, max_torque: {effort}}}}}]")
            return self.audit(text, lambda t: (0, 0, 0, math.cos(t * t), 0, 0, math.sin(t * t)),
                              columns="x,y,z,qw,qx,qy,qz")
        self.assertEqual((spin_up(0.004 * 4), self.notes), ({}, {}))
        self.expect(spin_up(0.004 * 2), "energy-injection", 0.1, share=1)

    def test_a_wrong_force_is_named_in_place_of_the_energy_that_it_adds(self):
        found = self.audit(scene(BALL % "position: [0, 50, 0]"), lambda t: (0, 50 - G * t * t, 0))
        self.assertEqual((found, self.all[0]["code"]), ({}, "double-gravity"))


if __name__ == "__main__":
    unittest.main()
