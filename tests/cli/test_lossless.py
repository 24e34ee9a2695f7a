"""A scene in which no law dissipates keeps its energy, or else says that it did not.

LOSSLESS_COUNT and LOSSLESS_FIRST pick other seeds.
"""

import json
import os
import unittest

from lossless_scenes import lossless_scene
from support import CommandTest

FIRST = int(os.environ.get("LOSSLESS_FIRST", 0))
SEEDS = range(FIRST, FIRST + int(os.environ.get("LOSSLESS_COUNT", 24)))


class LosslessTest(CommandTest):
    def outcome(self, scene):
        """The most that the energy changed, over the most kinetic energy; and the findings."""
        self.write("scene.json", json.dumps(scene))
        report = self.report("run", "scene.json", "-o", "/dev/null", "--threads", 1)
        metrics = report["metrics"]
        return metrics["change"] / metrics["kinetic"], [each["code"] for each in report["findings"]]

    def assert_kept_or_reported(self, scene):
        change, findings = self.outcome(scene)
        if change > 0.05:
            self.assertTrue({"energy-drift", "solver-unconverged"} & set(findings), change)

    def test_at_default_settings_the_energy_is_kept_with_no_finding(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                change, findings = self.outcome(lossless_scene(seed))
                self.assertLess(change, 0.01)
                self.assertEqual(findings, [])

    def test_what_a_coarse_accuracy_loses_is_reported(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                scene = lossless_scene(seed)
                scene["world"]["solver"] = {"accuracy": 0.3}
                self.assert_kept_or_reported(scene)

    def test_what_a_coarse_step_loses_is_reported(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                scene = lossless_scene(seed)
                scene["world"] |= {"dt": 1 / 30, "ticks": scene["world"]["ticks"] // 8}
                self.assert_kept_or_reported(scene)


if __name__ == "__main__":
    unittest.main()
