"""Logs as people write them: their layouts and conventions, in audit, diff, info and plot."""

import math
import subprocess
import unittest
import xml.etree.ElementTree as ET

from support import PROGRAM, CommandTest

needs_cairo = unittest.skipIf(
    b"without cairo" in subprocess.run([PROGRAM, "plot", "none.h5"], capture_output=True,
                                       check=False).stderr, "it is built without cairo")

G = 9.81
SPIN = (1.0, 2.0, -1.5)
START = (math.cos(0.4), math.sin(0.4), 0.0, 0.0)
CENTER = (0.1, 0.0, 0.2)
THROW = f"""\
world: {{dt: 1/120, duration: 0.5, gravity: [0, -{G}, 0]}}
output: {{every: 2}}
bodies:
  - {{name: a, mass: 1, inertia: [0.1, 0.1, 0.1], center_of_mass: {list(CENTER)},
     position: [1, 5, 2], orientation: {list(START)}, velocity: [2, 3, -1],
     angular_velocity: {list(SPIN)}}}
"""
PAIR = """\
world: {gravity: [0, 0, 0], dt: 0.1, duration: 0.3}
bodies:
  - {name: p, mass: 1, velocity: [1, 2, 3]}
  - {name: left_arm, mass: 1, position: [5, 0, 0], velocity: [0, -1, 0]}
"""
ARM = """\
<mujoco>
  <worldbody>
    <body name="cart" pos="0 0 1">
      <joint name="rail" type="slide" axis="1 0 0" ref="0.5"/><geom size="0.1"/>
      <body name="pole" pos="0 0 1">
        <joint name="elbow" axis="0 1 0" pos="0 0 -1"/><geom size="0.1"/>
        <body name="hand" pos="0 0 1"><joint name="wrist" type="ball"/><geom size="0.1"/>
          <body name="tip" pos="1 0 0"><geom size="0.1"/></body>
        </body>
      </body>
    </body>
    <body name="ball" pos="9 0 0"><freejoint/><geom size="0.1" pos="0.5 0 0"/></body>
  </worldbody>
  EXTRA
</mujoco>
"""
STANDARD = "time,x,y,z,qw,qx,qy,qz,vx,vy,vz,wx,wy,wz"
HALF = math.sqrt(0.5)


def cross(a, b):
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def add(a, b, factor=1):
    return [x + factor * y for x, y in zip(a, b)]


def times(a, b):
    vector = add(add(cross(a[1:], b[1:]), b[1:], a[0]), a[1:], b[0])
    return [a[0] * b[0] - sum(x * y for x, y in zip(a[1:], b[1:])), *vector]


def inverse(q):
    return [q[0], -q[1], -q[2], -q[3]]


def rotate(q, v):
    return times(times(q, [0, *v]), inverse(q))[1:]


def table(header, rows):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def throw(*ways, gravity=(0, -G, 0), width=14, clock=1.0):
    """The closed form of THROW, as an engine with these conventions would log it."""
    rows, rate = [], math.hypot(*SPIN)
    for frame in range(31):
        t = frame / 60 * clock
        q = times([math.cos(rate * t / 2), *(w / rate * math.sin(rate * t / 2) for w in SPIN)],
                  START)
        arm = rotate(q, CENTER)
        x = add(add(add([1, 5, 2], rotate(START, CENTER)), [2, 3, -1], t), gravity, t * t / 2)
        v = add([2, 3, -1], gravity, t)
        x = x if "--position com" in ways else add(x, arm, -1)
        v = add(v, cross(SPIN, arm), -1) if "--velocity origin" in ways else v
        w = rotate(inverse(q), SPIN) if "--spin body" in ways else SPIN
        w = [math.degrees(part) for part in w] if "--angles deg" in ways else w
        if "--up z" in ways:
            x, v, w, q[1:] = ([u[0], -u[2], u[1]] for u in (x, v, w, q[1:]))
        q = q[1:] + q[:1] if "--quaternion xyzw" in ways else q
        time = frame if "--time-scale 1/60" in ways else frame / 60
        time += 100 if "--time-offset -100" in ways else 0
        rows.append([time, *x, *q, *v, *w][:width])
    return table(",".join(STANDARD.split(",")[:width]), rows)


def words(ways):
    return " ".join(ways).split()


class Layouts(CommandTest):
    def test_each_spelling_of_a_wide_log_gives_the_same_bodies(self):
        self.write("pair.yaml", PAIR)
        self.call("run", "pair.yaml")
        rows = [[t, t, 2 * t, 3 * t, 1, 2, 3, 5, -t, 0, 0, -1, 0, 7, 7, 7]
                for t in (0, 0.1, 0.2, 0.3)]
        for place, speed in [("{b}_{x}", "{b}_v{x}"), ("{b}.{x}", "{b}.vel.{x}"),
                             ("{b}/position/{x}", "{b}/linear_velocity/{x}"),
                             ("{b}_pos[{i}]", "{b}_vel[{i}]"), ("{x}_{b}", "v{x}_{b}"),
                             ("{b} {x} (m)", "{b} v{x} [m/s]"), ("{b}Pos{X}", "{b}Vel{X}")]:
            with self.subTest(place):
                names = [form.format(b=body, x=x, X=x.upper(), i=i) for body in ("p", "left_arm")
                         for form in (place, speed) for i, x in enumerate("xyz")]
                header = ",".join(["t", *names, "f_x,f_y,f_z"])
                self.write("log.csv", table(header.upper() if "/" in place else header, rows))
                report = self.report("diff", "pair.h5", "log.csv", "--tolerance", 1e-12)
                self.assertEqual((report["bodies"], report["frames"], list(report["largest"])),
                                 (2, 4, ["position", "velocity"]))

    def test_plain_names_come_before_other_spellings(self):
        self.write("log.csv", "time,px,py,pz,x,y,z,rot_x,rot_y,rot_z\n0,7,8,9,1,2,3,90,0,0\n")
        body, = self.report("info", "log.csv")["bodies"]
        self.assertEqual((body["position"], body["quantities"]), ([1, 2, 3], ["position"]))

    def test_info_tells_what_each_body_has_and_when(self):
        self.write("log.csv", "step,a_x,a_y,b_x,b_y,b_vx,b_vy\n0,1,2,,,,\n2,3,4,5,6,0,0\n"
                              "6,,,7,8,0,0\n")
        report = self.report("info", "log.csv", "--columns", "time=step", "--time-scale", 0.5,
                             "--time-offset", 1, "--bodies", "b=c")
        self.assertEqual([report[key] for key in ("frames", "start", "time", "least_interval",
                                                  "greatest_interval")], [3, 1, 4, 1, 2])
        self.assertEqual([(b["name"], b["start"], b["time"], b["position"], len(b["quantities"]))
                          for b in report["bodies"]],
                         [("a", 1, 2, [3, 4, 0], 1), ("c", 2, 4, [7, 8, 0], 2)])

    def test_a_body_that_is_left_out_makes_no_frames(self):
        self.write("log.csv", "time,body,x,y,z\n0,a,0,0,0\n1,b,0,0,0\n2,a,3,0,0\n2,b,0,0,0\n")
        report = self.report("info", "log.csv", "--bodies", "b=")
        self.assertEqual((report["frames"], report["bodies"][0]["position"]), (2, [3, 0, 0]))

    def test_a_header_of_many_bodies_is_read_in_linear_time(self):
        count = 20000
        self.write("log.csv", table("time," + ",".join(f"b{i}_x,b{i}_y" for i in range(count)),
                                    [range(2 * count + 1)]))
        self.assertIn(f"1 frame of {count} bodies", self.call("info", "log.csv").stdout)

    def test_a_doubtful_header_is_refused(self):
        self.write("pair.yaml", PAIR)
        for header, option, cause in [
                ("p_x,p_y,other", [], 'no column "p.z"'),
                ("p_x,p_y,p_z,p.x", [], "two columns for one value"),
                ("qpos0,qpos1", [], "has 2 qpos and 0 qvel, but the scene has 14 and 12"),
                ("qpos1,qpos2", [], "no qpos0"),
                ("p_x,p_y,p_z,p_wx,p_wy,p_wz", ["--spin", "body"], "needs the columns of the ori"),
                ("p_x,p_y,p_z", ["--up", "x"], "--up takes y or z"),
                ("p_x,p_y,p_z", ["--time-offset", "soon"], "--time-offset takes seconds")]:
            with self.subTest(cause):
                self.write("log.csv", table("time," + header, [[0] * (header.count(",") + 2)]))
                self.assertIn(cause, self.call("audit", "pair.yaml", "log.csv", *option,
                                               status=2).stderr)


class Joints(CommandTest):
    """The cart is at x = 2, the pole lies along +X, and the hand is turned about its own Z."""

    QPOS = [2.5, math.pi / 2, HALF, 0, 0, HALF, 9, 8, 7, HALF, 0, 0, HALF]
    QVEL = [1, 2, 0, 0, 3, 1, 0, 0, 0, 4, 0]
    WANTED = table("time,body,x,y,z,vx,vy,vz,wx,wy,wz", [
        [0, "cart", 2, 0, 1, 1, 0, 0, 0, 0, 0], [0, "pole", 3, 0, 1, 1, 0, -2, 0, 2, 0],
        [0, "hand", 4, 0, 1, 1, 0, -4, 3, 2, 0], [0, "tip", 4, 1, 1, 1, 0, -1, 3, 2, 0],
        [0, "ball", 9, 8, 7, 1, 0, -2, -4, 0, 0]])

    def compare(self, header, row, *options, extra=""):
        self.write("arm.xml", ARM.replace("EXTRA", extra))
        self.write("wanted.csv", self.WANTED)
        self.write("log.csv", table("time," + header, [[0, *row]]))
        return self.report("diff", "wanted.csv", "log.csv", "--model", "arm.xml",
                           "--tolerance", 1e-12, *options)

    def test_qpos_and_qvel_give_each_bodys_motion(self):
        header = ",".join([f"qpos{i}" for i in range(13)] + [f"qvel[{i}]" for i in range(11)])
        for extra in ["", '<equality><connect body1="ball" anchor="0 0 0"/></equality>',
                      '<keyframe><key qpos="1 1 0.6 0.8 0 0 0 0 5 0 1 0 0"/></keyframe>']:
            with self.subTest(extra):
                report = self.compare(header, self.QPOS + self.QVEL, extra=extra)
                self.assertEqual((report["bodies"], len(report["largest"])), (5, 3))

    def test_a_model_in_a_y_up_scene_keeps_its_bodies_own_axes(self):
        self.write("arm.xml", ARM.replace("EXTRA", ""))
        self.write("y.yaml", "world: {up: y}\n"
                   f"include: [{{file: arm.xml, orientation: [{HALF}, -{HALF}, 0, 0]}}]\n")
        header, *rows = (line.split(",") for line in self.WANTED.splitlines())
        self.write("wanted.csv", table(",".join(header), [
            row[:2] + [n for i in (2, 5, 8) for n in (row[i], row[i + 2], -float(row[i + 1]))]
            for row in rows]))
        names = [f"qpos{i}" for i in range(13)] + [f"qvel{i}" for i in range(11)]
        self.write("log.csv", table(",".join(["time", *names]), [[0, *self.QPOS, *self.QVEL]]))
        report = self.report("diff", "wanted.csv", "log.csv", "--model", "y.yaml", "--up", "z",
                             "--tolerance", 1e-12)
        self.assertEqual((report["bodies"], len(report["largest"])), (5, 3))

    def test_joints_are_known_by_name(self):
        report = self.compare(
            "rail (mm),Elbow.Angle,wrist.qw,wrist.qx,wrist.qy,wrist.qz,qvel_rail,elbow_vel,"
            "wrist.wx,wrist.wy,wrist.wz", [2500, 90, *self.QPOS[2:6], 1, math.degrees(2), 0, 0,
                                           math.degrees(3)],
            "--angles", "deg", "--bodies", "ball=")
        self.assertEqual((report["bodies"], len(report["largest"])), (4, 3))

    def test_a_joint_whose_a_is_the_parent_turns_b_the_other_way(self):
        self.write("door.yaml", "bodies:\n  - {name: post, type: static}\n"
                   "  - {name: door, mass: 1, position: [1, 0, 0]}\n"
                   "joints: [{name: pin, type: hinge, a: post, b: door, anchor: [0, 0, 0], "
                   "axis: [0, 0, 2], start: 1}]\n")
        self.write("log.csv", "time,theta\n0,1.5\n")
        door, = self.report("info", "log.csv", "--model", "door.yaml",
                            "--columns", "pin=theta")["bodies"]
        self.assertLess(math.dist(door["position"], [math.cos(0.5), -math.sin(0.5), 0]), 1e-12)

    def test_a_joint_needs_the_pose_of_what_it_hangs_from(self):
        self.write("arm.xml", ARM.replace("EXTRA", ""))
        self.write("log.csv", "time,elbow\n0,1\n")
        self.assertIn('hangs from "cart"', self.call("audit", "arm.xml", "log.csv",
                                                     status=2).stderr)


class Conventions(CommandTest):
    WAYS = ["--time-scale 1/60", "--up z", "--quaternion xyzw", "--spin body", "--angles deg",
            "--velocity origin", "--position com"]

    def setUp(self):
        super().setUp()
        self.write("throw.yaml", THROW)

    def faults(self, log, *options, status=1):
        self.write("log.csv", log)
        report = self.report("audit", "throw.yaml", "log.csv", "--fail-on", "warning", *options,
                             status=status)
        return {f["code"]: f for f in report["findings"] if f["severity"] != "note"}

    def test_each_option_reads_its_convention(self):
        self.call("run", "throw.yaml")
        for ways in [[way] for way in self.WAYS + ["--time-offset -100"]] + [self.WAYS]:
            with self.subTest(ways):
                self.assertEqual(self.faults(throw(*ways), *words(ways), status=0), {})
                self.call("diff", "throw.h5", "log.csv", "--tolerance", 1e-3, *words(ways))

    def test_a_forgotten_option_is_named(self):
        for ways in [[way] for way in self.WAYS] + [self.WAYS[:4]]:
            with self.subTest(ways):
                faults = self.faults(throw(*ways))
                self.assertEqual(list(faults), ["other-convention"])
                self.assertEqual(faults["other-convention"]["fix"],
                                 f"Audit it again with {' '.join(ways)}.")

    def test_misread_spins_are_named_however_late_or_slight(self):
        """It turns about its own X, which is `tilt` away from the world's, from frame `late` on."""
        for way, tilt, late in [("--spin body", 0.02, 0), ("--spin body", 1, 4200),
                                ("--angles deg", 0, 4200)]:
            start = [math.cos(tilt / 2), 0, 0, math.sin(tilt / 2)]
            axis = rotate(start, [1, 0, 0])
            self.write("throw.yaml", "world: {gravity: [0, 0, 0], dt: 0.01}\nbodies: [{name: a, "
                       f"mass: 1, inertia: [1, 1, 1], orientation: {start}}}]\n"
                       f"events: [{{at: {late / 100}, set: {{body: a, angular_velocity: {axis}}}}}]"
                       "\n")
            rows = []
            for i in range(late + 60):
                half, rate = max(i - late, 0) / 200, int(i >= late)
                turn = times(start, [math.cos(half), math.sin(half), 0, 0])
                rate = math.degrees(rate) if way == "--angles deg" else rate
                rows.append([i / 100, 0, 0, 0, *turn, 0, 0, 0, rate, 0, 0])
            with self.subTest(way, tilt=tilt):
                log = table(STANDARD, rows)
                self.assertEqual(self.faults(log)["other-convention"]["fix"],
                                 f"Audit it again with {way}.")
                self.assertEqual(self.faults(log, *words([way]), status=0), {})

    def test_bodies_are_audited_at_their_own_rates(self):
        self.write("throw.yaml", "world: {dt: 0.01}\nbodies:\n" + "".join(
            f"  - {{name: b{n}, mass: 1, position: [{n}, 0, 0]}}\n" for n in (1, 2, 5)))

        def log(gain):
            return table("time,body,x,y,z", [
                [i / 100, f"b{n}", n, -(gain if n == 5 else 1) * G * (i / 100) ** 2 / 2, 0]
                for i in range(101) for n in (1, 2, 5) if i % n == 0])
        self.assertEqual(self.faults(log(1), status=0), {})
        self.assertEqual(self.report("audit", "throw.yaml", "log.csv")["samples_used"],
                         99 + 49 + 19)
        faults = self.faults(log(2))
        self.assertEqual({code: f["bodies"] for code, f in faults.items()},
                         {"double-gravity": ["b5"], "uneven-gravity": ["b1", "b5"]})

    def test_spins_that_are_noise_are_not_taken_for_degrees(self):
        self.write("throw.yaml", "bodies: [{name: a, mass: 1, inertia: [1, 1, 1]}]\n")
        rows = [[i, 0, -G * (i / 60) ** 2 / 2, 0, 1, 0, 0, 0, 0, -G * i / 60, 0, 0.002, 0, 0]
                for i in range(30)]
        self.assertEqual(self.faults(table(STANDARD, rows))["other-convention"]["fix"],
                         "Audit it again with --time-scale 1/60.")

    def test_a_real_fault_is_not_excused(self):
        for width in (8, 14):
            for fault in [{"gravity": (0, -2 * G, 0)}, {"gravity": (0, 0, -G)},
                          {"gravity": (0, 0, G)}, {"gravity": (0, 0, 0)}, {"clock": 0.5}]:
                with self.subTest(fault, width=width):
                    self.assertNotIn("other-convention", self.faults(throw(width=width, **fault)))

    def test_a_real_fault_is_named_beside_a_forgotten_option(self):
        faults = self.faults(throw("--time-scale 1/60", gravity=(0, -2 * G, 0)))
        self.assertEqual(sorted(faults), ["double-gravity", "other-convention"])
        self.assertEqual(faults["other-convention"]["measured"], {"time_scale": 1 / 60})

    def test_diff_has_a_tolerance_and_a_test_case_for_each_quantity(self):
        self.write("a.csv", "time,body,x,y,z,vx,vy,vz\n0,a,0,0,0,0,0,0\n0,c,0,0,0,0,0,0\n")
        self.write("b.csv", "time,body,x,y,z,vx,vy,vz\n0,1,0.01,0,0,0.5,0,0\n")
        common = ["diff", "a.csv", "b.csv", "--bodies", "1=a,c=", "--junit", "diff.xml"]
        self.call(*common, "--tolerance", "velocity=1,0.02")
        self.call(*common, "--tolerance", "position=0.02,velocity=0.4", status=1)
        cases = ET.parse(self.folder / "diff.xml").iter("testcase")
        self.assertEqual({case.get("name"): case[0].tag for case in cases},
                         {"position": "system-out", "velocity": "failure",
                          "orientation": "skipped", "angular_velocity": "skipped"})
        self.assertIn('not of "speed"', self.call(*common, "--tolerance", "speed=1",
                                                  status=2).stderr)
        self.call("diff", "a.csv", "b.csv", "--junit", "b.csv", "--force", status=2)

    @needs_cairo
    def test_plot_draws_a_recording(self):
        self.write("log.csv", throw("--up z"))
        report = self.report("plot", "log.csv", "--model", "throw.yaml", "--up", "z", "--value",
                             "a.velocity.y", "-o", "log.svg")
        series, = report["panels"][0]["series"]
        self.assertAlmostEqual(series["max"], 3)
        self.assertAlmostEqual(series["min"], 3 - G / 2)
        panels = self.report("plot", "log.csv", "-o", "log.svg")["panels"]
        self.assertEqual([p["y"]["name"] for p in panels[:5]], ["x", "y", "z", "speed", "spin"])

    @needs_cairo
    def test_an_audits_picture_marks_its_findings(self):
        error_red = "rgb(70%,9%,17%)"
        for gravity, status in [(-G, 0), (-2 * G, 1)]:
            self.faults(throw(gravity=(0, gravity, 0)), "--plot", "audit.svg", status=status)
            picture = (self.folder / "audit.svg").read_text().replace(" ", "")
            self.assertEqual(error_red in picture, status == 1)


if __name__ == "__main__":
    unittest.main()
