"""`plot --frame` and `--fps`. The pictures are measured against the scenes' own geometry."""

import ctypes
import ctypes.util
import math
import unittest

import numpy as np

from support import CommandTest

# Rows and columns of a PNG that hold the picture, and none of the writing around it.
INSIDE_2D = slice(72, 832), slice(124, 1252)
INSIDE_3D = slice(64, 832), slice(0, 1280)

FLAT = """\
world: {dimensions: 2, gravity: [0, 0], dt: 0.05, duration: 1}
bodies:
  - {name: disc, shape: {type: circle, radius: 0.5}, position: [-1, 1], velocity: [2, 0]}
"""


def read_png(path):
    """Red, green and blue, by row and column."""
    cairo = ctypes.CDLL(ctypes.util.find_library("cairo"))
    cairo.cairo_image_surface_create_from_png.restype = ctypes.c_void_p
    cairo.cairo_image_surface_get_data.restype = ctypes.c_void_p
    image = ctypes.c_void_p(cairo.cairo_image_surface_create_from_png(bytes(path)))
    shape = cairo.cairo_image_surface_get_height(image), cairo.cairo_image_surface_get_width(image)
    data = ctypes.string_at(cairo.cairo_image_surface_get_data(image), 4 * math.prod(shape))
    cairo.cairo_surface_destroy(image)
    words = np.frombuffer(data, np.int32).reshape(shape)
    return np.array([words >> shift & 255 for shift in (16, 8, 0)])


def first_body(picture):
    """It is blue, in light or shade."""
    red, green, blue = picture
    return (blue > red + 25) & (green > red + 12)


class Frames(CommandTest):
    def run_scene(self, text):
        self.write("scene.yaml", text)
        self.call("run", "scene.yaml", "--fail-on", "never")

    def read(self, name, inside):
        return read_png(self.folder / name)[:, inside[0], inside[1]]

    def draw(self, inside, *words):
        self.call("plot", "scene.h5", "-o", "frame.png", *words)
        return self.read("frame.png", inside)

    def test_a_disc_has_its_place_and_area_at_the_nearest_frame(self):
        self.run_scene(FLAT)
        disc = first_body(self.draw(INSIDE_2D, "--frame", 0.76, "--focus", "0,0,4"))
        metre = disc.shape[0] / 4
        rows, columns = np.nonzero(disc)
        self.assertAlmostEqual((columns.mean() - disc.shape[1] / 2) / metre, 0.5, delta=0.01)
        self.assertAlmostEqual((disc.shape[0] / 2 - rows.mean()) / metre, 1, delta=0.01)
        self.assertAlmostEqual(disc.sum() / metre**2, math.pi / 4, delta=0.02)

    def test_a_floor_hides_the_half_of_a_ball_that_has_sunk_in_it(self):
        # A dome seen from an elevation e is half a disc and half an ellipse.
        for up in "yz":
            self.run_scene(f"""
                world: {{up: {up}, ticks: 1}}
                bodies:
                  - {{name: ball, type: kinematic, shape: {{type: sphere, radius: 1}}}}
                  - {{name: floor, shape: {{type: plane}}}}
            """)
            ball = first_body(self.draw(INSIDE_3D, "--frame", 0, "--view", "0,30",
                                        "--focus", "0,0,0,4"))
            metre = (np.ptp(np.nonzero(ball)[1]) + 1) / 2
            self.assertAlmostEqual(ball.sum() / metre**2, math.pi * (1 + 0.5) / 2, delta=0.03)

    def test_a_wall_in_front_of_a_body_is_clear(self):
        self.run_scene("""
            world: {ticks: 1}
            bodies:
              - {name: ball, shape: {type: sphere, radius: 1}}
              - {type: static, shape: {type: box, size: [4, 4, 0.1]}, position: [0, 0, 4]}
        """)
        ball = first_body(self.draw(INSIDE_3D, "--frame", 0, "--view", "0,0", "--focus", "0,0,0,4"))
        self.assertAlmostEqual(ball.sum() / (ball.shape[0] / 4)**2, math.pi, delta=0.06)

    def test_a_spring_that_an_event_disables_is_no_longer_drawn(self):
        self.run_scene(FLAT + """\
forces: [{name: tie, type: spring, a: disc, point_b: [0, -1], stiffness: 0.001}]
events: [{at: 0.5, disable: tie}]
""")
        for time, drawn in (0.25, True), (0.75, False):
            below_the_disc = self.draw(INSIDE_2D, "--frame", time, "--focus", "0,0,4")[:, 400:-9]
            self.assertEqual((below_the_disc[:, :, 9:-9] < 100).any(), drawn)

    def test_recorded_contacts_are_drawn_at_the_corners_of_a_resting_box(self):
        self.run_scene("""
            world: {dimensions: 2, ticks: 10}
            output: {record: [contacts]}
            bodies: [{shape: {type: rect, size: [2, 1]}, position: [0, 0.5]},
                     {shape: {type: plane}}]
        """)
        red, green, _ = self.draw(INSIDE_2D, "--frame", "end", "--focus", "0,0,4")
        across = (np.nonzero(red > green + 100)[1] - red.shape[1] / 2) / (red.shape[0] / 4)
        self.assertEqual(set(np.round(across, 1)), {-1, 1})

    def test_a_film_has_one_steady_camera_that_holds_the_whole_run(self):
        self.run_scene(FLAT)
        report = self.report("plot", "scene.h5", "--fps", 2, "-o", "100%%_%03d.png")
        self.assertEqual((report["pictures"], report["repeats"], report["time"]), (3, 0, 1))
        columns = [np.nonzero(first_body(self.read(f"100%_{i:03}.png", INSIDE_2D)))[1]
                   for i in range(3)]
        metre = np.ptp(columns[0])
        for before, after in zip(columns, columns[1:]):
            self.assertAlmostEqual(np.ptp(after), metre, delta=2)
            self.assertAlmostEqual((after.mean() - before.mean()) / metre, 1, delta=0.01)

    def test_a_body_that_has_diverged_is_replaced_by_a_warning_in_red(self):
        self.run_scene(FLAT.replace("duration: 1", "duration: 20")
                       + "forces: [{type: spring, a: disc, stiffness: 1e12, rest_length: 1}]")
        picture = self.draw(INSIDE_2D, "--frame", "end")
        self.assertFalse(first_body(picture).any())
        self.assertTrue((picture[0] > picture[1] + 100).any())

    def test_an_empty_scene_is_drawn_in_the_vector_formats(self):
        self.run_scene("world: {ticks: 1}")
        for name, start in ("frame.svg", b"<?xml"), ("frame.pdf", b"%PDF"):
            self.call("plot", "scene.h5", "--frame", 0, "-o", name)
            self.assertTrue((self.folder / name).read_bytes().startswith(start))

    def test_bad_usage_is_explained_and_writes_nothing(self):
        self.run_scene(FLAT)
        before = self.files()
        for words, message in [
            ("--frame 2 -o a.png", "runs from 0 to 1 s"),
            ("--frame soon -o a.png", "--frame takes"),
            ("--frame 0 --fps 3 -o a.png", "give one of them"),
            ("--frame 0 --value t -o a.png", "for charts"),
            ("--frame 0 --view 10,10 -o a.png", "is in 2D"),
            ("--frame 0 --view 10,100 -o a.png", "from -90 to 90"),
            ("--frame 0 --focus 0,0,-1 -o a.png", "positive size"),
            ("--frame 0 scene.h5 -o a.png", "one run"),
            ("--view 10,10 -o a.png", "need --frame or --fps"),
            ("--fps 3 -o a.png", "f%04d.png"),
            ("--fps 3 -o a%s%d.png", "f%04d.png"),
            ("--fps 3 -o a%d%d.png", "f%04d.png"),
            ("--fps 1e9 -o a%d.png", "--fps 300 makes"),
        ]:
            with self.subTest(words):
                result = self.call("plot", "scene.h5", *words.split(), status=2)
                self.assertIn(message, result.stderr)
        self.assertEqual(self.files(), before)


if __name__ == "__main__":
    unittest.main()
