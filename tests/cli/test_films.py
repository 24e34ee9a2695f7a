"""Frames coloured by an expression, contact forces, and films as GIF."""

import itertools
import resource
import signal
import struct
import unittest

import numpy as np

import test_frames
from support import CommandTest

# The disc falls from rest, so its speed is 10 t.
FALL = """\
world: {dimensions: 2, gravity: [0, -10], dt: 1/60, duration: 0.5}
bodies:
  - {name: disc, shape: {type: circle, radius: 0.5}}
"""

RESTING = """\
world: {dimensions: 2, gravity: [0, -10], duration: 0.2}
bodies:
  - {name: floor, shape: {type: plane}}
  - {name: light, mass: 1, shape: {type: circle, radius: 0.5}, position: [-1, 0.5]}
  - {name: heavy, mass: 2, shape: {type: circle, radius: 0.5}, position: [1, 0.5]}
output: {record: [contacts]}
"""

SMALL = "--size", "400x300"
LOWEST, HIGHEST = (0x44, 0x01, 0x54), (0xfd, 0xe7, 0x25)  # the ends of viridis


def read_png(path):
    """By row, column and channel."""
    return np.moveaxis(test_frames.read_png(path), 0, -1)


def unpack_lzw(data, bits):
    clear, width, held, count = 1 << bits, bits + 1, 0, 0
    table, last, pixels = [], b"", bytearray()
    for byte in data:
        held, count = held | byte << count, count + 8
        while count >= width:
            code, held, count = held & (1 << width) - 1, held >> width, count - width
            if code == clear:
                table, last, width = [bytes([i]) for i in range(clear)] + [b""] * 2, b"", bits + 1
            elif code == clear + 1:
                return pixels
            else:
                run = table[code] if code < len(table) else last + last[:1]
                table += [last + run[:1]] if last else []
                width += len(table) == 1 << width and width < 12
                pixels += run
                last = run
    raise ValueError("the image has no end")


def read_gif(path):
    """Yields each picture as it is shown, its delay in centiseconds, and the pixels stored."""
    with open(path, "rb") as file:
        def blocks():
            return b"".join(iter(lambda: file.read(file.read(1)[0]), b""))

        signature, width, height, flags = struct.unpack("<6sHHBxx", file.read(13))
        assert signature == b"GIF89a"
        palette = np.frombuffer(file.read(6 << (flags & 7)), np.uint8).reshape(-1, 3)
        screen = np.zeros((height, width, 3), int)
        while (kind := file.read(1)) != b";":
            if kind == b"!":
                label, data = file.read(1), blocks()
                if label == b"\xf9":
                    flags, delay, clear = struct.unpack("<BHB", data)
                continue
            left, top, across, down, bits = struct.unpack("<4HxB", file.read(10))
            indices = np.frombuffer(unpack_lzw(blocks(), bits), np.uint8).reshape(down, across)
            drawn = indices != (clear if flags & 1 else -1)
            screen[top:top + down, left:left + across][drawn] = palette[indices[drawn]]
            yield screen.copy(), delay, indices.size


def matching(picture, colour):
    return np.abs(picture.astype(int) - colour).max(axis=2) <= 3


class Films(CommandTest):
    def record(self, scene):
        self.write("scene.yaml", scene)
        self.call("run", "scene.yaml")

    def film(self, *words):
        report = self.report("plot", "scene.h5", "-o", "film.gif", *SMALL, *words)
        return report, *zip(*read_gif(self.folder / "film.gif"))

    def test_a_gif_loops_keeps_time_and_shows_the_frames(self):
        self.record(FALL)
        _, pictures, delays, stored = self.film("--fps", 30)
        self.assertIn(b"NETSCAPE2.0\x03\x01\x00\x00", (self.folder / "film.gif").read_bytes())
        self.assertEqual(len(pictures), 16)
        for count, elapsed in enumerate(itertools.accumulate(delays), 1):
            self.assertLessEqual(abs(elapsed - count * 100 / 30), 0.5)
        self.assertLess(max(stored[1:]), stored[0] * 0.7)
        self.call("plot", "scene.h5", "--fps", 2, *SMALL, "-o", "f%d.png")
        exact = read_png(self.folder / "f1.png").astype(int)
        self.assertLess(np.abs(pictures[-1] - exact).mean(), 0.2)
        self.assertTrue((pictures[-1][(exact == 255).all(axis=2)] == 255).all())

    def test_no_delay_is_one_that_a_browser_would_stretch(self):
        self.record(FALL)
        report, _, delays, _ = self.film("--fps", 120, "--speed", 5)
        self.assertEqual((report["fps"], delays), (50, (2,) * 6))

    def test_one_colour_bar_serves_the_whole_film(self):
        self.record(FALL)
        report, pictures, _, _ = self.film("--fps", 4, "--colour", "it.speed")
        self.assertEqual(report["colour"]["low"], 0)
        self.assertAlmostEqual(report["colour"]["high"], 5)
        for picture, colour in zip(pictures, (LOWEST, (0x21, 0x91, 0x8c), HIGHEST)):
            self.assertGreater(matching(picture[:, :310], colour).sum(), 500)
            np.testing.assert_array_equal(picture[40:, 318:], pictures[0][40:, 318:])
        _, pictures, _, _ = self.film("--fps", 4, "--color", "it.speed", "--clim", "0,1")
        self.assertGreater(matching(pictures[1][:, :310], HIGHEST).sum(), 500)

    def test_arrows_are_as_long_as_the_weights_and_point_into_the_bodies(self):
        self.record(RESTING)
        report = self.report("plot", "scene.h5", "--frame", "end", "--forces", "-o", "a.png")
        self.assertEqual(report["force_key"], 20)
        red = matching(read_png(self.folder / "a.png")[:832], (178, 23, 43))
        light, heavy = (np.flatnonzero(half.any(axis=1)) for half in np.hsplit(red, 2))
        self.assertAlmostEqual(len(heavy) / len(light), 2, delta=0.1)
        self.assertEqual(light[-1], heavy[-1])

    def test_an_earlier_film_survives_a_full_disk(self):
        def fill_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

        self.record(FALL)
        self.write("film.gif", "GIF89a earlier")
        self.call("plot", "scene.h5", "--fps", 30, *SMALL, "-o", "film.gif", status=3,
                  preexec_fn=fill_disk)
        self.assertEqual((self.folder / "film.gif").read_text(), "GIF89a earlier")
        self.assertNotIn("film.gif.part", self.files())

    def test_what_would_have_no_effect_is_refused(self):
        self.record(FALL)
        for words, message in (("--frame 0 -o a.gif", "needs --fps"),
                               ("--fps 1/1000 -o a.gif", "--speed 30000"),
                               ("--colour it.speed -o a.png", "need --frame or --fps"),
                               ("--fps 2 --colour disc.speed -o a.gif", "same for every body"),
                               ("--fps 2 --colour it.velocity -o a.gif", "is a vector"),
                               ("--fps 2 --clim 0,1 -o a.gif", "needs --colour"),
                               ("--fps 2 --forces -o a.gif", "output.record=[contacts]"),
                               ("--frame 0 --xlim 0,1 -o a.png", "--focus"),
                               ("--frame 0 --points -o a.png", "are for charts")):
            self.assertIn(message, self.call("plot", "scene.h5", *words.split(), status=2).stderr)
        self.assertEqual(self.files(), ["scene.h5", "scene.yaml", "spring.yaml"])


if __name__ == "__main__":
    unittest.main()
