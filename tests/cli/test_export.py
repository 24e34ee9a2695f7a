"""export: each format, read back without ohaosim and held against closed forms or the result."""

import base64
import csv
import io
import json
import math
import resource
import signal
import struct
import subprocess
import time
import unittest
from xml.etree import ElementTree

import h5py
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from support import PROGRAM, ROOT, CommandTest

FLIGHT = """\
params: {g: 10}
world: {gravity: [0, 0, -g], up: z, dt: 1/100, duration: 0.5}
bodies:
  - {name: floor, type: static, position: [0, 0, -50], shape: {type: plane}}
  - name: brick
    mass: 2
    shape: {type: box, size: [1, 2, 3], position: [0.3, 0, 0]}
    velocity: [4, 0, 0]
    angular_velocity: [0, 0, 2]
  - {name: late, mass: 1, position: [0, 9, 0], shape: {type: sphere, radius: 0.5}, enabled: false}
  - {name: mote, mass: 1, position: [0, -9, 0]}
soft_bodies:
  - {name: sheet, mesh: {type: cloth, size: [1, 2], resolution: [3, 3]}, mass: 1,
     position: [9, 0, 0], stiffness: 10}
events:
  - {at: 0.2, enable: late}
"""

MACHINE = """\
world: {dimensions: 2, dt: 1/200, duration: 1.2}
output: {every: 20, record: [contacts, joint_force]}
bodies:
  - {name: floor, type: static, position: [0, -1], shape: {type: plane}}
  - {name: wheel, mass: 1, shape: {type: circle, radius: 0.2}, angular_velocity: 50}
  - {name: bob, mass: 1, position: [2, 0], shape: {type: circle, radius: 0.2}}
joints:
  - {name: axle, type: hinge, a: wheel, anchor: [0, 0]}
  - {name: thread, type: hinge, a: bob, anchor: [2, 0.5], break_force: 1}
sensors:
  - {name: pit, position: [2, -0.9], shape: {type: circle, radius: 0.2}}
rays:
  - {name: eye, origin: [1, -0.5], direction: [1, 0], length: 3}
"""

SWARM = """\
world: {dt: 1/1000, ticks: 1000}
bodies:
  - {name: "b{i}", repeat: {i: 1500}, mass: 1, position: [i, 0, 0]}
"""


def contents(path):
    found = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset):
            axes = [[scale.name for scale in axis.values()] for axis in item.dims]
            found[name] = (repr(np.asarray(item[()]).tolist()), item.dtype, item.attrs["units"],
                           item.compression, axes)

    with h5py.File(path) as file:
        file.visititems(note)
        return found, dict(file.attrs)


def rotate(xyzw, points):
    twice = 2 * np.cross(xyzw[:3], points)
    return points + xyzw[3] * twice + np.cross(xyzw[:3], twice)


def volume(points, triangles):
    a, b, c = (points[triangles[:, k]] for k in range(3))
    return np.sum(a * np.cross(b, c)) / 6


def brick_corners(t):
    """Its centre of mass flies as a point does, and it turns about a principal axis."""
    box = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-1, 1) for z in (-1.5, 1.5)])
    return [0.3 + 4 * t, 0, -5 * t * t] + rotate(np.array([0, 0, math.sin(t), math.cos(t)]), box)


def assert_same_points(points, expected, tolerance):
    apart = np.linalg.norm(points[:, None] - expected[None], axis=2)
    assert_allclose([apart.min(0).max(), apart.min(1).max()], 0, atol=tolerance)


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        magic, version, total, length, kind = struct.unpack_from("<4sIII4s", data)
        assert (magic, version, total, kind, length % 4) == (b"glTF", 2, len(data), b"JSON", 0)
        self.json = json.loads(data[20:20 + length])
        self.buffer = data[28 + length:]
        assert self.json["buffers"] == [{"byteLength": len(self.buffer)}]
        self.nodes = {node["name"]: i for i, node in enumerate(self.json["nodes"])}

    def read(self, index):
        accessor = self.json["accessors"][index]
        view = self.json["bufferViews"][accessor["bufferView"]]
        kind = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        values = np.frombuffer(self.buffer[view["byteOffset"]:][:view["byteLength"]], kind)
        values = values.reshape(accessor["count"], -1)
        if "min" in accessor:
            assert_array_equal([values.min(0), values.max(0)], [accessor["min"], accessor["max"]])
        return values

    def track(self, node, path):
        animation, = self.json["animations"]
        for channel in animation["channels"]:
            if channel["target"] == {"node": node, "path": path}:
                sampler = animation["samplers"][channel["sampler"]]
                return self.read(sampler["input"])[:, 0], self.read(sampler["output"])
        return None

    def primitive(self, name):
        primitive, = self.json["meshes"][self.json["nodes"][self.nodes[name]]["mesh"]]["primitives"]
        return ({key: self.read(index) for key, index in primitive["attributes"].items()},
                self.read(primitive["indices"]).reshape(-1, 3))


def z_up(points):
    return points[:, [0, 2, 1]] * [1, -1, 1]


def read_grid(path):
    kinds = {"Float64": "<f8", "Int32": "<i4", "UInt32": "<u4", "Int64": "<i8", "UInt8": "u1"}
    arrays = {}
    for element in ElementTree.parse(path).iterfind(".//*[@format]"):
        data = base64.b64decode(element.text, validate=True)
        assert struct.unpack_from("<Q", data) == (len(data) - 8,)
        if element.get("type") == "String":
            arrays[element.get("Name")] = data[8:].decode().split("\0")[:-1]
        else:
            values = np.frombuffer(data[8:], kinds[element.get("type")])
            arrays[element.get("Name")] = values.reshape(-1, 3) if element.get(
                "NumberOfComponents") else values
    return arrays


class ExportTest(CommandTest):
    def simulate(self, name, scene, *words):
        self.write(f"{name}.yaml", scene)
        self.call("run", f"{name}.yaml", "--fail-on", "never", *words)

    def rows(self, *words):
        return list(csv.reader(io.StringIO(self.call("export", *words, "-o", "-").stdout)))

    def values(self, path, *expressions):
        rows = self.rows(path, *(f"--value={text}" for text in expressions))
        return rows[0], np.array(rows[1:], float).T


class Tables(ExportTest):
    def test_a_recording_has_every_bit_of_bodies_and_particles(self):
        self.simulate("flight", FLIGHT)
        header, *rows = self.rows("flight.h5")
        self.assertEqual(header, "time body x y z vx vy vz qw qx qy qz wx wy wz".split())
        self.assertEqual([row[1] for row in rows[:6]],
                         ["floor", "brick", "late", "mote", "sheet[0]", "sheet[1]"])
        table = np.array([[row[0], *row[2:]] for row in rows], float).reshape(51, 13, 14)
        with h5py.File(self.folder / "flight.h5") as file:
            rigid = np.concatenate([file["bodies"][name] for name in (
                "position", "velocity", "orientation", "angular_velocity")], axis=2)
            self.assertEqual(table[:, :4, 1:].tobytes(), rigid.tobytes())
            assert_array_equal(table[:, 4:, 1:4], file["soft/sheet/position"])
            assert_array_equal(table[:, 4:, 4:7], file["soft/sheet/velocity"])
            assert_array_equal(table[:, 0, 0], file["time"])
        self.assertEqual(self.report("export", "flight.h5", "-o", "flight.csv"),
                         {"output": "flight.csv", "format": "csv", "frames": 51})
        self.call("diff", "flight.h5", "flight.csv")

    def test_values_follow_their_closed_forms(self):
        self.simulate("flight", FLIGHT)
        header, (t, *columns) = self.values(
            "flight.h5", "-mote.velocity", "(sheet.position.z - initial(sheet.position.z))/g",
            "max(tick, 10)", "1/0*t")
        self.assertEqual(header[:2], ["time", "(-mote.velocity).x"])
        assert_allclose(columns[:5], [0 * t, 0 * t, 10 * t, -t * t / 2, np.maximum(100 * t, 10)],
                        atol=1e-9)
        assert_array_equal(columns[5][:2], [np.nan, np.inf])

    def test_values_are_what_the_run_itself_measured(self):
        texts = ["wheel.angle", "axle.angle", "axle.rate", "axle.force.y", "thread.broken",
                 "touching(bob, floor)", "pit.count", "eye.distance", "eye.hit", "work(gravity)",
                 "impulse(contact).y", "energy.total - initial(energy.total)", "contacts.count"]
        metrics = {f"m{i}": {"value": text, "every": 0.1} for i, text in enumerate(texts)}
        self.simulate("machine", f"{MACHINE}metrics: {json.dumps(metrics)}")
        _, (t, *columns) = self.values("machine.h5", *texts)
        assert_allclose(columns[0], 50 * t, rtol=1e-6)
        with h5py.File(self.folder / "machine.h5") as file:
            for i, text in enumerate(texts):
                measured = file[f"metrics/m{i}"][:]
                self.assertTrue(measured.any(), text)
                # A run has no rate for a joint until its first tick.
                start = int(text == "axle.rate")
                assert_allclose(columns[i][start:], measured[start:], atol=1e-9, err_msg=text)

    def test_what_was_not_recorded_is_refused(self):
        self.simulate("machine", MACHINE, "--set", "output={bodies: [wheel]}")
        for text, advice in [("bob.speed", "output.bodies"), ("thread.angle", "output.bodies"),
                             ("sum_of('*', it.speed)", "output.bodies"),
                             ("axle.force", "[joint_force]"),
                             ("touching(bob, floor)", "[contacts]"),
                             ("1 + whel.speed", '--value:1:5: error: unknown name "whel"')]:
            self.assertIn(advice, self.call("export", "machine.h5", "--value", text, "-o", "x.csv",
                                            status=2).stderr)
        self.assertNotIn("x.csv", " ".join(self.files()))
        assert_array_equal(self.values("machine.h5", "floor.position.y + bob.mass")[1][1], 0)

    def test_a_sweep_is_the_table_that_sweep_writes(self):
        self.call("sweep", "spring.yaml", "--vary", "k=50,100,200", "--csv", "own.csv")
        self.assertEqual(self.report("export", "spring.sweep.h5", "-o", "ours.csv")["runs"], 3)
        self.assertEqual((self.folder / "ours.csv").read_text(),
                         (self.folder / "own.csv").read_text())
        self.call("export", "spring.sweep.h5", "-o", "copy.h5")
        self.assertEqual(contents(self.folder / "copy.h5"),
                         contents(self.folder / "spring.sweep.h5"))
        self.assertIn("--keep-runs",
                      self.call("export", "spring.sweep.h5", "-o", "x.glb", status=2).stderr)
        self.call("export", "spring.sweep.h5", "--value", "t", "-o", "x.csv", status=2)


class Names(ExportTest):
    FORMULAS = ["=1+1", "+a", "-b", "@SUM(A1)", "'=c", " =d"]
    PLAIN = ["'e", 'f,"g";h', "</a>&<!--", "\\u0041", "bóng", " i "]

    def setUp(self):
        super().setUp()
        self.names = self.FORMULAS + self.PLAIN
        bodies = [{"name": name, "mass": 1, "position": [i, 0, 0]}
                  for i, name in enumerate(self.names)]
        self.simulate("odd", json.dumps({"world": {"ticks": 30}, "bodies": bodies}))

    def test_a_formula_stays_text_and_audit_still_finds_its_body(self):
        self.assertEqual([row[1] for row in self.rows("odd.h5")[1:13]],
                         ["'" + name for name in self.FORMULAS] + self.PLAIN)
        self.assertEqual(self.values("odd.h5", "-t")[0], ["time", "'-t"])
        self.call("export", "odd.h5", "-o", "odd.csv")
        gains = self.report("audit", "odd.yaml", "odd.csv")["gains"]
        self.assertEqual(sorted(gain["body"] for gain in gains), sorted(self.names))
        assert_allclose([gain["gain"] for gain in gains], 1, rtol=1e-6)

    def test_they_stay_text_in_json_and_xml(self):
        self.call("export", "odd.h5", "-o", "odd.glb")
        self.assertEqual(list(Glb(self.folder / "odd.glb").nodes), self.names)
        self.call("export", "odd.h5", "-o", '<a & "b">.pvd')
        first = ElementTree.parse(self.folder / '<a & "b">.pvd').find(".//DataSet")
        self.assertEqual(read_grid(self.folder / first.get("file"))["body_name"], self.names)


class Scenes(ExportTest):
    def setUp(self):
        super().setUp()
        self.simulate("flight", FLIGHT, "--every", 5)
        with h5py.File(self.folder / "flight.h5") as file:
            self.sheet = {name: file["soft/sheet"][name][:] for name in ("position", "triangles")}

    def test_gltf_shapes_move_as_the_bodies_did(self):
        self.call("export", "flight.h5", "-o", "flight.glb")
        glb = Glb(self.folder / "flight.glb")
        attributes, triangles = glb.primitive("brick")
        assert_allclose(volume(attributes["POSITION"], triangles), 6, rtol=1e-6)
        times, places = glb.track(glb.nodes["brick"], "translation")
        assert_allclose(times, np.arange(11) / 20, rtol=1e-7)
        for t, place, turn in zip(times, places, glb.track(glb.nodes["brick"], "rotation")[1]):
            assert_same_points(z_up(place + rotate(turn, attributes["POSITION"])), brick_corners(t),
                               1e-4)
        ball = glb.primitive("late")[0]["POSITION"]
        assert_allclose(np.linalg.norm(ball, axis=1), 0.5, rtol=1e-6)
        assert_array_equal(glb.track(glb.nodes["late"], "scale")[1][:, 0], times > 0.21)
        self.assertIsNone(glb.track(glb.nodes["floor"], "translation"))

    def test_a_gltf_skin_follows_the_particles(self):
        self.call("export", "flight.h5", "-o", "flight.glb")
        glb = Glb(self.folder / "flight.glb")
        attributes, triangles = glb.primitive("sheet")
        assert_array_equal(triangles, self.sheet["triangles"])
        assert_array_equal(attributes["WEIGHTS_0"], [[1, 0, 0, 0]] * 9)
        skin, = glb.json["skins"]
        joints = attributes["JOINTS_0"][:, 0]
        bound = attributes["POSITION"] + glb.read(skin["inverseBindMatrices"])[joints, 12:15]
        last = [glb.track(skin["joints"][joint], "translation")[1][-1] for joint in joints]
        assert_allclose(z_up(bound + last), self.sheet["position"][-1], atol=1e-5)

    def test_paraview_points_have_the_velocity_of_their_material(self):
        self.call("export", "flight.h5", "-o", "flight.pvd")
        steps = ElementTree.parse(self.folder / "flight.pvd").findall(".//DataSet")
        assert_allclose([float(step.get("timestep")) for step in steps], np.arange(11) / 20)
        first, last = (read_grid(self.folder / steps[i].get("file")) for i in (0, -1))
        self.assertEqual(last["body_name"], ["floor", "brick", "late", "mote", "sheet"])
        self.assertEqual([set(first["body"]), set(last["body"])], [{0, 1, 3, 4}, {0, 1, 2, 3, 4}])
        brick = last["body"] == 1
        assert_same_points(last["position"][brick], brick_corners(0.5), 1e-4)
        assert_allclose(last["velocity"][brick], [4, 0, -5] + np.cross(
            [0, 0, 2], last["position"][brick] - [2.3, 0, -1.25]), atol=1e-9)
        cells = np.split(last["connectivity"], last["offsets"][:-1])
        triangles = np.array([cell for cell in cells if brick[cell[0]]])
        assert_allclose(volume(last["position"], triangles), 6, rtol=1e-6)
        assert_array_equal(last["position"][last["body"] == 4], self.sheet["position"][-1])

    def test_a_soft_body_comes_and_goes_with_a_rigid_one(self):
        self.simulate("flight", FLIGHT + """\
  - {at: 0.2, enable: sheet}
  - {when: t > 0.345, disable: sheet}
  - {when: t > 0.345, disable: late}
""", "--set", "soft_bodies.sheet.enabled=false")
        with h5py.File(self.folder / "flight.h5") as file:
            there = file["bodies/state"][:, 2] != 2
        self.assertEqual(there.sum(), 15)
        self.call("export", "flight.h5", "-o", "flight.glb")
        glb = Glb(self.folder / "flight.glb")
        assert_array_equal(glb.track(glb.nodes["sheet[]"], "scale")[1][:, 0], there)
        self.call("export", "flight.h5", "-o", "flight.pvd")
        grids = sorted((self.folder / "flight.frames").iterdir())
        assert_array_equal([4 in read_grid(path)["body"] for path in grids], there)

    def test_a_new_series_replaces_the_old_frames_and_nothing_else(self):
        self.call("export", "flight.h5", "-o", "a.pvd")
        self.call("run", "spring.yaml", "--every", 0)
        self.call("export", "spring.h5", "-o", "a.pvd")
        self.assertEqual(len(list((self.folder / "a.frames").iterdir())), 2)
        self.assertEqual([name for name in self.files() if name[0] == "a"], ["a.frames", "a.pvd"])
        self.write("a.frames/notes.txt", "mine")
        self.call("export", "flight.h5", "-o", "a.pvd", status=2)
        self.assertEqual(len(list((self.folder / "a.frames").iterdir())), 3)


class Grids(ExportTest):
    def grid_of(self, scene, frame=0):
        self.call("run", scene, "-o", "a.h5", "--fail-on", "never")
        self.call("export", "a.h5", "-o", "a.pvd")
        return read_grid(sorted((self.folder / "a.frames").iterdir())[frame])

    def areas(self, grid):
        cells = np.split(grid["connectivity"], grid["offsets"][:-1])
        polygons = [grid["position"][cell] for cell, kind in zip(cells, grid["types"]) if kind == 7]
        return np.array([np.cross(p, np.roll(p, -1, 0))[:, 2].sum() / 2 for p in polygons])

    def test_a_hole_is_not_filled(self):
        areas = self.areas(self.grid_of(ROOT / "tests/faults/holed.yaml"))
        assert_allclose([areas.sum(), abs(areas).sum()], 12, rtol=1e-14)

    def test_the_fill_is_the_area_of_a_turning_body_with_holes_and_islands(self):
        for rows in [["###", "#..", "###"], ["#.#"], ["#.", ".#"],
                     ["#######", "#...#.#", "#.#.###", "#...#.#", "#######"]]:
            squares = [(x, y) for y, row in enumerate(rows) for x, c in enumerate(row) if c == "#"]
            self.write("a.obj", "".join(
                f"v {x} {y} 0\nv {x + 1} {y} 0\nv {x + 1} {y + 1} 0\nv {x} {y + 1} 0\n"
                "f -4 -3 -2 -1\n" for x, y in squares))
            self.write("a.yaml", """\
world: {dimensions: 2, ticks: 10}
soft_bodies:
  - {name: s, mesh: {type: file, path: a.obj}, angular_velocity: 3, particle_radius: 0.01}
""")
            assert_allclose(abs(self.areas(self.grid_of("a.yaml"))).sum(), len(squares))
            areas = self.areas(self.grid_of("a.yaml", -1))
            assert_allclose(abs(areas).sum(), self.values("a.h5", "s.volume")[1][-1][-1])

    def test_points_far_from_the_origin_keep_their_digits(self):
        grid = self.grid_of(ROOT / "tests/faults/survey.yaml")
        site = np.array([[500000.01, 0, 5000000.01], [500000.11, 0, 5000000.01],
                         [500000.01, 0, 5000000.11]])
        assert_same_points(grid["position"][grid["body"] == 1], site, 1e-9)
        assert_array_equal(abs(grid["position"][grid["body"] == 0]), 0.1)


class Safety(ExportTest):
    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}

    def stop_when(self, ready, number, *words):
        with subprocess.Popen([PROGRAM, *words], cwd=self.folder) as process:
            while not ready() and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(number)
        return process.returncode

    def test_a_copy_holds_all_that_its_file_did(self):
        self.simulate("machine", MACHINE, "--set", "output.precision=single",
                      "--set", "output.compress=true")
        self.simulate("flight", FLIGHT + "metrics: {a: t, b: {value: t, every: 0.1}}")
        for name in ["machine.h5", "flight.h5"]:
            self.call("export", name, "-o", "copy.h5")
            self.assertEqual(contents(self.folder / "copy.h5"), contents(self.folder / name))

    def test_the_part_of_a_killed_run_becomes_an_ordinary_file(self):
        part = self.folder / "spring.h5.part"
        self.stop_when(lambda: part.exists() and part.stat().st_size > 3e6, signal.SIGKILL,
                       "run", "spring.yaml", "--ticks", "1000000")
        before = part.read_bytes()
        frames = self.report("export", part, "-o", "spring.h5")["frames"]
        self.assertEqual(part.read_bytes(), before)
        self.assertEqual(len(self.rows(part, "--value", "t")), 1 + frames)
        self.call("run", "spring.yaml", "--ticks", frames - 1, "-o", "whole.h5")
        with h5py.File(self.folder / "spring.h5") as ours, \
                h5py.File(self.folder / "whole.h5") as whole:
            for name in ["state_hash", "bodies/position", "ledger/work"]:
                assert_array_equal(ours[name], whole[name])

    def test_earlier_outputs_survive_a_failed_write_and_a_damaged_input(self):
        self.call("run", "spring.yaml", "--ticks", 20)
        self.call("run", "spring.yaml", "--ticks", 20, "-o", "bad.h5")
        with h5py.File(self.folder / "bad.h5", "r+") as file:
            file["bodies/velocity"].resize(10, 0)
        outputs = ["a.csv", "a.glb", "a.pvd", "a.h5"]
        for output in outputs:
            self.call("export", "spring.h5", "-o", output)
        before = self.snapshot()
        for output in outputs:
            self.call("export", "spring.h5", "-o", output, status=3,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
            self.assertIn("damaged", self.call("export", "bad.h5", "-o", output, status=2).stderr)
        self.assertEqual(self.snapshot(), before)

    def test_an_interruption_leaves_nothing(self):
        self.call("run", "spring.yaml", "--ticks", 5000)
        before = self.files()
        status = self.stop_when((self.folder / "a.frames.part").exists, signal.SIGTERM,
                                "export", "spring.h5", "-o", "a.pvd")
        self.assertEqual((status, self.files()), (128 + signal.SIGTERM, before))

    def test_bad_usage_writes_nothing(self):
        self.call("run", "spring.yaml", "--ticks", 1)
        (self.folder / "link.csv").symlink_to("spring.h5")
        (self.folder / "a.glb.part").hardlink_to(self.folder / "spring.h5")
        before = self.snapshot()
        for words in [[], ["-o", "./spring.h5"], ["-o", "link.csv"], ["-o", "a.glb"],
                      ["-o", "a.xlsx"], ["-o", "-", "--json"], ["-o", "b.glb", "--value", "t"]]:
            self.call("export", "spring.h5", *words, status=2)
        self.call("export", "spring.yaml", "-o", "a.csv", status=2)
        self.assertEqual(self.snapshot(), before)

    def test_a_part_with_no_frame_is_refused(self):
        self.call("run", "spring.yaml", "--ticks", 1)
        with h5py.File(self.folder / "spring.h5", "r+") as file:
            file["committed_frames"][()] = 0
        for output in ["a.csv", "a.h5"]:
            refusal = self.call("export", "spring.h5", "-o", output, status=2)
            self.assertIn("no frame", refusal.stderr)

    def test_a_file_larger_than_memory(self):
        most = 128 << 20

        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (most, most))

        if subprocess.run([PROGRAM, "--version"], preexec_fn=limit, capture_output=True,
                          check=False).returncode:
            self.skipTest("this build cannot start in so little address space, as under ASan")
        self.simulate("swarm", SWARM)
        self.assertGreater((self.folder / "swarm.h5").stat().st_size, most)
        self.call("export", "swarm.h5", "-o", "copy.h5", preexec_fn=limit)
        self.call("export", "copy.h5", "-o", "swarm.glb", preexec_fn=limit)
        self.call("export", "copy.h5", "--value", "b1499.position.y", "-o", "y.csv",
                  preexec_fn=limit)
        t, y = np.loadtxt(self.folder / "y.csv", delimiter=",", skiprows=1, unpack=True)
        assert_allclose([t, y], [np.arange(1001) / 1000, -9.81 * t * t / 2], atol=1e-9)
        glb = Glb(self.folder / "swarm.glb")
        assert_allclose(glb.track(glb.nodes["b1499"], "translation")[1][:, 1], y, atol=1e-6)


if __name__ == "__main__":
    unittest.main()
