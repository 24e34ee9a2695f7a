"""`run --resume` after a signal or a kill ends with the data of an unbroken run."""

import ctypes
import random
import signal
import struct
import subprocess
import time
import unittest

import h5py
import numpy as np
from support import PROGRAM, CommandTest

SCENE = """\
params: {push: 3}
world: {ticks: 6000, sleep: true}
bodies:
  - {name: ground, shape: {type: plane}}
  - {name: idle, shape: {type: box, size: [1, 1, 1]}, position: [50, 0.5, 0]}
  - {name: die, mass: 1, restitution: 0.3, shape: {type: box, size: [1, 1, 1]}, position: [0, 1, 0]}
  - {name: bob, mass: 1, position: [-9, 3, 0]}
soft_bodies:
  - {name: rope, mass: 1, pin: [0], mesh: {type: rope, from: [9, 3, 0], to: [8, 3, 0], segments: 1}}
joints: [{type: distance, a: bob, point_b: [-10, 3, 0]}]
sensors:
  - {name: mud, shape: {type: sphere, radius: 0.5}, position: [-10, 2, 0], gravity_free: true,
     force: [-it.velocity.x / 100, 0, 0]}
rays: [{name: probe, origin: [0, 9, 0], direction: [0, -1, 0], all_hits: true}]
events:
  - {at: i/4, repeat: {i: 99}, impulse: {body: die, value: [0, push/2, 0.1], point: [0.3, 0, 0]}}
metrics:
  mean: {value: die.speed, over: mean}
  path: {value: die.position.z, every: 1}
output: {every: 2, record: [contacts, contact_force, joint_force]}
"""


def contents(path):
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update(
            {name: item[()]} if isinstance(item, h5py.Dataset) else {}))
        found.update(file.attrs)
    return found


def sealed(data):
    digest = ctypes.CDLL("libxxhash.so.0").XXH64
    digest.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    digest.restype = ctypes.c_uint64
    return data + struct.pack("=Q", digest(data, len(data), 0))


class Resume(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("long.yaml", SCENE)
        self.checkpoint = self.folder / "long.h5.checkpoint"

    def stop(self, number, *words, wait_for, delay=0):
        """Signals a run once a file is there, and returns its exit status."""
        with subprocess.Popen([PROGRAM, "run", "long.yaml", *words], cwd=self.folder,
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not (wait_for.exists() and wait_for.stat().st_size):
                time.sleep(0.001)
            time.sleep(delay)
            process.send_signal(number)
        return process.returncode

    def assert_ends_as_unbroken(self):
        self.call("run", "long.yaml", "--resume")
        self.call("run", "long.yaml", "-o", "whole.h5")
        np.testing.assert_equal(contents(self.folder / "long.h5"),
                                contents(self.folder / "whole.h5"))
        self.assertEqual(self.files(), ["long.h5", "long.yaml", "spring.yaml", "whole.h5"])

    def test_after_kills_at_many_points(self):
        chance = random.Random(1)
        kills = 0
        while kills < 25 and self.stop(signal.SIGKILL, "--resume", "--checkpoint-every", "37",
                                       wait_for=self.checkpoint,
                                       delay=chance.uniform(0, 0.004 * kills)):
            kills += 1
        self.assertGreater(kills, 5)
        self.assert_ends_as_unbroken()

    def test_after_each_polite_signal_nothing_is_redone(self):
        part = self.folder / "long.h5.part"
        for number in [signal.SIGINT, signal.SIGTERM]:
            # A busy machine may let the run end before the signal is sent.
            statuses = (self.stop(number, wait_for=part, delay=0.02) for _ in range(10))
            self.assertEqual(next(filter(None, statuses)), 128 + number)
            self.assertTrue(self.checkpoint.exists())
            self.assert_ends_as_unbroken()

    def test_with_nothing_to_resume_it_starts_afresh(self):
        self.assert_ends_as_unbroken()

    def test_checkpoints_change_no_byte(self):
        self.call("run", "long.yaml", "--ticks", 2500, "--checkpoint-every", 700)
        self.call("run", "long.yaml", "--ticks", 2500, "-o", "whole.h5")
        self.assertEqual((self.folder / "long.h5").read_bytes(),
                         (self.folder / "whole.h5").read_bytes())

    def test_a_changed_scene_or_a_damaged_checkpoint_is_refused_and_nothing_is_lost(self):
        self.stop(signal.SIGKILL, "--checkpoint-every", "100", wait_for=self.checkpoint)
        self.assertIn("another scene",
                      self.call("run", "long.yaml", "--resume", "--set", "push=4", status=2).stderr)
        whole = self.checkpoint.read_bytes()
        for damaged in [whole[:-1], whole[:500] + bytes([whole[500] ^ 1]) + whole[501:], b""]:
            self.checkpoint.write_bytes(damaged)
            self.assertIn("damaged", self.call("run", "long.yaml", "--resume", status=2).stderr)
        self.checkpoint.write_bytes(whole)
        self.assert_ends_as_unbroken()

    def test_a_killed_part_that_was_cut_is_neither_read_nor_resumed(self):
        self.stop(signal.SIGKILL, "--checkpoint-every", "2500", wait_for=self.checkpoint)
        part = self.folder / "long.h5.part"
        whole = part.read_bytes()
        with h5py.File(part, swmr=True) as file:
            block = file["bodies/position"].id.get_chunk_info(0)
        for size in [block.byte_offset + block.size - 8, whole.index(b"GCOL") + 99]:
            part.write_bytes(whole[:size])
            self.assertIn("cut short", self.call("info", part, status=2, timeout=60).stderr)
            self.assertIn("damaged", self.call("run", "long.yaml", "--resume", status=2).stderr)
        part.write_bytes(whole)
        self.assert_ends_as_unbroken()

    def test_a_forged_count_of_rows_reserves_no_disk(self):
        """With no ray, the file ends in the hits' two counts and the checksum."""
        self.write("long.yaml", SCENE.replace("rays:", "# rays:"))
        self.stop(signal.SIGKILL, "--checkpoint-every", "100", wait_for=self.checkpoint)
        whole = self.checkpoint.read_bytes()
        for rows in [2**50, -1]:
            self.checkpoint.write_bytes(sealed(whole[:-24] + struct.pack("=qq", rows, 0)))
            self.assertIn("damaged", self.call("run", "long.yaml", "--resume", status=2).stderr)
        self.checkpoint.write_bytes(sealed(whole[:-24] + struct.pack("=qq", 0, 0)))
        self.assert_ends_as_unbroken()


if __name__ == "__main__":
    unittest.main()
