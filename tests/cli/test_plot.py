"""Charts of runs and sweeps: what --json says that they hold, and their pixels."""

import math
import resource
import shutil
import struct
import subprocess
import sys
import unittest
import zlib
from xml.etree import ElementTree

import h5py
import numpy as np

from support import PROGRAM, CommandTest

THROW = """\
params: {vx: 1, vy: 5, g: 10}
world: {gravity: [0, -g, 0], dt: 1/100, duration: 1}
bodies: [{name: ball, mass: 2, velocity: [vx, vy, 0]}]
metrics:
  reach: ball.position.x
  landing: {value: t, when: ball.position.y < 0}
  height: {value: ball.position.y, every: 0.25}
"""
BLUE = (0x00, 0x72, 0xb2)

# Once the two touched, they would take the steps that their spring needs.
UNTOUCHING = ("--set", "bodies.a.collides_with=[]")


def pixels(path):
    """An 8-bit RGB PNG's rows."""
    data, chunks, at = path.read_bytes(), {}, 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8:at + 8 + size]
        at += size + 12
    width, height = struct.unpack_from(">II", chunks[b"IHDR"])
    rows = np.frombuffer(zlib.decompress(chunks[b"IDAT"]), np.uint8).reshape(height, -1)
    residues = rows[:, 1:].reshape(height, width, 3)
    image = np.zeros((height + 1, width + 1, 3), np.int16)
    # A pixel is predicted from those to its left and above, so a diagonal can be done at once.
    for diagonal in range(width + height - 1):
        y = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        x = diagonal - y
        left, up, corner = image[y + 1, x], image[y, x + 1], image[y, x]
        near = np.array([left, up, corner])
        paeth = np.choose(abs(left + up - corner - near).argmin(0), near)
        guess = np.choose(rows[y, :1], [0, left, up, (left + up) // 2, paeth])
        image[y + 1, x + 1] = (residues[y, x] + guess) % 256
    return image[1:, 1:]


def kinds(panel):
    return [series["kind"] for series in panel["series"]]


def label(axis):
    return axis["name"], axis["units"]


class PlotTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("throw.yaml", THROW)

    def plot(self, *words):
        return self.report("plot", *words, "-o", "out.svg")

    def panel(self, *words):
        panel, = self.plot(*words)["panels"]
        return panel

    def assert_spans(self, series, low, high, within=1e-9):
        self.assertAlmostEqual(series["min"], low, delta=within)
        self.assertAlmostEqual(series["max"], high, delta=within)


class Runs(PlotTest):
    def test_a_one_sided_spring_is_marked_and_its_momentum_swings(self):
        self.call("run", "spring.yaml", "--set", "quirks=[one_sided_pairs]", status=1)
        panels = {panel["title"]: panel for panel in self.plot("spring.h5")["panels"]}
        self.assertEqual(list(panels), ["Energy", "Energy residual", "Work by source", "Momentum",
                                        "Angular momentum", "Paths"])
        # Only the 1 kg end moves: amplitude 0.1 m at 10 rad/s.
        self.assert_spans(panels["Momentum"]["series"][0], -1, 1, within=0.01)
        self.assertEqual(panels["Work by source"]["legend"], ["link"])
        self.assertEqual(label(panels["Paths"]["x"]), ("time", "s"))
        with h5py.File(self.folder / "spring.h5") as file:
            mark = {"finding": "error: one-sided-force", "x": file.attrs["dt"]}
        for panel in panels.values():
            self.assertEqual(panel["marks"], [mark])

    def test_values_of_one_unit_share_a_panel(self):
        self.call("run", "throw.yaml")
        lengths, speeds = self.plot("throw.h5", "--value", "ball.position.x", "--value",
                                    "ball.velocity", "--value", "ball.position.y")["panels"]
        self.assertEqual((lengths["y"]["units"], speeds["y"]["units"]), ("m", "m/s"))
        self.assertEqual(speeds["legend"], ["x", "y", "z"])
        self.assert_spans(lengths["series"][1], 0, 5 ** 2 / (2 * 10))
        self.assert_spans(speeds["series"][1], -5, 5)

    def test_overlaid_paths_and_one_value_against_another(self):
        self.call("run", "throw.yaml")
        self.call("run", "throw.yaml", "--set", "vy=10", "-o", "high.h5")
        chart = self.plot("throw.h5", "high.h5", "--paths")
        self.assertEqual(chart["legend"], ["throw.h5", "high.h5"])
        self.assert_spans(chart["panels"][0]["series"][1], 0, 5)
        chart = self.plot("high.h5", "--value", "ball.speed", "--x", "ball.position.x",
                          "--log", "x")
        self.assertEqual(chart["panels"][0]["x"],
                         {"name": "ball.position.x", "units": "m", "log": True})
        self.assertIn("leaves out 1 point ", chart["remarks"][0])

    def test_a_peak_of_one_frame_among_many_is_drawn(self):
        self.call("run", "throw.yaml", "--dt", "1/30000")
        self.call("plot", "throw.h5", "--value", "(tick == 10000) - (tick == 20000)", "-o", "p.png")
        line = (abs(pixels(self.folder / "p.png") - BLUE) < 30).all(2)
        rows, columns = np.nonzero(line)
        level = line.sum(1).argmax()
        for row, share in (rows.min(), 1 / 3), (rows.max(), 2 / 3):
            self.assertGreater(abs(row - level), line.shape[0] / 4)
            self.assertAlmostEqual((columns[rows == row].mean() - columns.min()) / np.ptp(columns),
                                   share, delta=0.005)

    def test_a_part_is_drawn_up_to_its_last_committed_frame(self):
        self.call("run", "throw.yaml")
        part = shutil.copy(self.folder / "throw.h5", self.folder / "throw.h5.part")
        with h5py.File(part, "r+") as file:
            file["committed_frames"][...] = 51
            file.attrs["stop_reason"] = "running"
        chart = self.plot("throw.h5.part", "--value", "ball.position.x")
        self.assert_spans(chart["panels"][0]["series"][0], 0, 0.5)
        self.assertIn("unfinished", chart["remarks"][0])

    def test_each_format_takes_any_name_and_gives_the_same_bytes_again(self):
        self.write("names.yaml", 'description: "<&> \\e"\nworld: {ticks: 1}\nbodies:\n'
                   "  - {name: шар, mass: 1}\n  - {name: كرة, mass: 1}\n  - {name: 球, mass: 1}\n")
        self.call("run", "names.yaml")
        for name, start in ("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml"):
            pictures = set()
            for _ in range(2):
                self.assertEqual(self.call("plot", "names.h5", "--paths", "-o", name).stderr, "")
                pictures.add((self.folder / name).read_bytes())
            picture, = pictures
            self.assertTrue(picture.startswith(start))
            self.assertNotIn(b"CreationDate", picture)
        ElementTree.parse(self.folder / "a.svg")

    def test_a_run_that_diverged_is_drawn(self):
        self.call("run", "spring.yaml", "--set", "k=1e9", *UNTOUCHING, status=1)
        marks = self.plot("spring.h5")["panels"][0]["marks"]
        self.assertIn("error: diverged", [mark["finding"] for mark in marks])

    def test_a_refusal_or_a_failed_write_leaves_the_earlier_picture(self):
        self.call("run", "throw.yaml")
        self.write("out.png", "earlier")
        before = self.files()
        for words, message in [("throw.h5 --log z", "x, y or xy"),
                               ("throw.h5 --by g", "for a sweep"),
                               ("throw.h5 --x t", "needs a --value"),
                               ("throw.h5 --paths --value t", "not both"),
                               ("throw.h5 --value bal.speed", '"ball"'),
                               ("throw.h5 --value t --x momentum", "is a vector"),
                               ("throw.h5 -o out.jpg", ".png, .svg or .pdf"),
                               ("throw.h5 gone.h5", "gone.h5"), ("throw.yaml", "throw.yaml")]:
            result = self.call("plot", "-o", "out.png", *words.split(), status=2)
            self.assertIn(message, result.stderr)
        self.call("plot", "throw.h5", "--paths", "-o", "out.png", "--force", status=3,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual((self.folder / "out.png").read_text(), "earlier")
        self.assertEqual(self.files(), before)


class Sweeps(PlotTest):
    def sweep(self, *words, scene="throw.yaml"):
        self.call("sweep", scene, "-o", "s.h5", "--fail-on", "never", *words)

    def test_one_parameter_gives_a_panel_for_each_metric(self):
        self.sweep("--vary", "vy=2,4,8")
        _, landing, height = self.plot("s.h5")["panels"]
        self.assertEqual(label(landing["y"]), ("landing", "s"))
        self.assert_spans(landing["series"][0], 0.4, 0.8, within=1e-3)
        self.assertEqual(landing["legend"], ["no value"])
        self.assertEqual(height["legend"], ["vy = 2", "vy = 4", "vy = 8"])
        self.assertEqual(kinds(self.panel("s.h5", "--value", "height", "--x", "vy")), ["dots"])

    def test_two_parameters_give_a_heat_map_or_lines(self):
        self.sweep("--vary", "vx=1:100:3:log", "--vary", "bodies.ball.mass=1,2")
        panel = self.panel("s.h5", "--value", "reach")
        self.assertEqual((kinds(panel), label(panel["colour"])), (["cells"], ("reach", "m")))
        self.assertEqual((panel["x"]["log"], label(panel["y"])), (True, ("bodies.ball.mass", "kg")))
        panel = self.panel("s.h5", "--value", "reach", "--by", "vx")
        for series, reach in zip(panel["series"], [1, 10, 100], strict=True):
            self.assert_spans(series, reach, reach)
        self.assertIn("it has", self.call("plot", "s.h5", "--by", "v", "-o", "a.png",
                                          status=2).stderr)

    def test_a_logarithmic_heat_map_refuses_a_side_that_reaches_zero(self):
        self.sweep("--vary", "vx=0,1,2", "--vary", "vy=1,2")
        result = self.call("plot", "s.h5", "--log", "x", "-o", "a.png", status=2)
        self.assertIn('"vx" takes 0', result.stderr)

    def test_samples_give_a_scatter_and_replicates_a_histogram(self):
        self.sweep("--set", "sweep={method: latin, samples: 20, vary: {vx: {from: 0, to: 1}}}")
        self.assertEqual(kinds(self.panel("s.h5", "--value", "reach")), ["dots"])
        self.sweep("--set", "sweep={replicates: 7}")
        self.assertEqual(self.panel("s.h5", "--value", "reach")["series"],
                         [{"kind": "bars", "min": 0, "max": 7}])

    def test_a_run_that_blew_up_is_crossed_out_and_does_not_set_the_scale(self):
        self.sweep("--vary", "k=50,100,1e9", *UNTOUCHING, scene="spring.yaml")
        chart = self.plot("s.h5", "--value", "longest")
        self.assertEqual(chart["remarks"][0], "1 of the 3 runs failed.")
        self.assertEqual(kinds(chart["panels"][0]), ["line", "crosses"])
        self.assert_spans(chart["panels"][0]["series"][0], 1.1, 1.1, within=1e-3)
        line = self.panel("s.h5", "--value", "longest", "--log", "y")["series"][0]
        self.assertGreater(math.log10(line["max"]), 10)


if __name__ == "__main__":
    if b"without cairo" in subprocess.run([PROGRAM, "plot", "none.h5"], capture_output=True,
                                          check=False).stderr:
        sys.exit(77)
    unittest.main()
