"""Charts as figures: titles, limits, sizes, overlays, histograms and expressions of a sweep."""

import math
import unittest

import numpy as np

from support import CommandTest
from test_films import read_png

# x = speed * t
GLIDE = """\
params: {speed: 2, doubled: 2*speed, angle: 0}
world: {gravity: [0, 0, 0], dt: 0.1, duration: 1}
bodies: [{name: ball, mass: 1, velocity: [speed, 0, 0]}]
metrics:
  reach: {value: ball.position.x}
  track: {value: ball.position.x, every: 0.5}
"""

BLUE = 0x00, 0x72, 0xb2
POSITION = "glide.h5", "--value", "ball.position.x"


def span(series):
    return round(series["min"], 9), round(series["max"], 9)


class FigureTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("glide.yaml", GLIDE)

    def chart(self, *words):
        return self.report("plot", "-o", "a.png", "--size", "600x400", *words)

    def panel(self, *words):
        (panel,) = self.chart(*words)["panels"]
        return panel

    def refused(self, message, *words):
        self.assertIn(message, self.call("plot", "-o", "no.png", *words, status=2).stderr)
        self.assertNotIn("no.png", self.files())

    def blue(self):
        return np.nonzero((read_png(self.folder / "a.png") == BLUE).all(axis=2))


class Runs(FigureTest):
    def setUp(self):
        super().setUp()
        self.call("run", "glide.yaml")

    def test_text_is_kept_as_it_is_typed(self):
        text = "<b>100%s & $x$"
        chart = self.chart(*POSITION, "--title", text, "--ylabel", text, "--points")
        (panel,) = chart["panels"]
        self.assertEqual((chart["title"], panel["y"]["name"]), (text, text))
        self.assertEqual((panel["y"]["units"], panel["series"][0]["kind"]), ("", "dots"))

    def test_a_size_is_exact_in_any_unit(self):
        for size, shape in (("4,3", (432, 576)), ("501x333", (333, 501)),
                            ("10.16x5.08cm", (288, 576))):
            self.chart(*POSITION, "--size", size)
            self.assertEqual(read_png(self.folder / "a.png").shape[:2], shape)

    def test_limits_crop_a_line_whose_points_are_all_far_outside(self):
        self.chart(*POSITION, "--xlim", "0,1", "--ylim", "0,2")
        whole = self.blue()
        self.chart(*POSITION, "--xlim", "0.55,0.55000001", "--ylim", "1.1,1.10000002")
        for part, full in zip(self.blue(), whole):
            np.testing.assert_allclose([part.min(), part.max()], [full.min(), full.max()], atol=2)

    def test_an_overlay_is_read_as_a_spreadsheet_saves_it(self):
        for text, columns in (("t,x\n0,0.5\n0.5,\n1,1.5\n", ""),
                              ("\ufefft (ms);x (cm)\r\n0;50,0\r\n1000;150,0\r\n", ""),
                              ("n,ball.position.x,time\n7,0.5,0\n8,1.5,1\n", ""),
                              ("n,b,a\n7,0.5,0\n8,1.5,1\n", ":a,b")):
            self.write("data.csv", text)
            _, points = self.panel(*POSITION, "--overlay", "data.csv" + columns)["series"]
            self.assertEqual((points["kind"], span(points)), ("dots", (0.5, 1.5)), text)

    def test_bad_options_are_refused(self):
        self.write("word.csv", "t,x\n0,1\n1,oops\n")
        self.write("mass.csv", "t,x (kg)\n0,1\n")
        self.write("bare.csv", "0,1\n1,2\n")
        for words, message in (("--overlay bare.csv", "needs a header"),
                               ("--overlay word.csv", "word.csv:3:3"),
                               ("--overlay mass.csv", "is in kg"),
                               ("--xlim 2,1", "below the second"),
                               ("--ylim 0,1 --log y", "above zero"),
                               ("--value ball.speed --ylim 0,1", "once for each"),
                               ("--size 6", "a width and a height"),
                               ("--histogram", "for a sweep")):
            self.refused(message, *POSITION, *words.split())
        self.refused("too small", "glide.h5", "--size", "2,2")


class Sweeps(FigureTest):
    def sweep(self, *varied):
        self.call("sweep", "glide.yaml", "-o", "s.h5", *(f"--vary={each}" for each in varied))

    def test_an_expression_of_a_parameter_stands_for_it(self):
        self.sweep("angle=0,30*deg,60*deg", "bodies.ball.mass=1,3")
        panel = self.panel("s.h5", "--x", "angle/deg", "--value", "reach*bodies.ball.mass")
        self.assertEqual([(line["kind"], span(line)) for line in panel["series"]],
                         [("line", (2, 2)), ("line", (6, 6))])
        panel = self.panel("s.h5", "--x", "run", "--value", "angle/deg")
        self.assertEqual(span(panel["series"][0]), (0, 60))

    def test_a_param_follows_the_varied_one_that_defines_it(self):
        self.sweep("speed=1,2,4")
        self.assertEqual(span(self.panel("s.h5", "--value", "doubled + 0")["series"][0]), (2, 8))
        self.refused('did you mean "speed"', "s.h5", "--x", "2*speeed")

    def test_a_series_is_drawn_against_a_parameter_or_another_series(self):
        self.sweep("speed=1,2,4")
        (dots,) = self.panel("s.h5", "--x", "speed", "--value", "sqrt(track - 1.5)")["series"][:1]
        self.assertEqual((dots["kind"], span(dots)[1]), ("dots", round(math.sqrt(2.5), 9)))
        panel = self.panel("s.h5", "--x", "track", "--value", "track^2")
        self.assertEqual([span(dots) for dots in panel["series"]], [(0, 1), (0, 4), (0, 16)])

    def test_crossings_give_a_bifurcation_diagram_without_their_padding(self):
        self.write("glide.yaml", GLIDE + "  marks: {value: ball.position.x, each: "
                                         "sin(pi*ball.position.x - 0.1) > 0}\n")
        self.sweep("speed=1,3")
        panel = self.panel("s.h5", "--value", "marks")
        self.assertEqual((panel["x"]["name"], panel["series"][0]["kind"]), ("speed", "dots"))
        (dots,) = self.panel("s.h5", "--value", "max(marks, -1)")["series"]
        self.assertEqual(span(dots), span(panel["series"][0]))

    def test_a_histogram_counts_the_runs(self):
        self.sweep("speed=1.1,1.2,1.3,7.5")
        panel = self.panel("s.h5", "--histogram", "reach")
        self.assertEqual((panel["x"]["name"], span(panel["series"][0])), ("reach", (0, 3)))
        self.assertEqual(panel, self.panel("s.h5", "--value", "reach", "--histogram"))
        self.refused("has none", "s.h5", "--histogram", "--points")


if __name__ == "__main__":
    unittest.main()
