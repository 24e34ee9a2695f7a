"""`diff`, `test` and `audit` do not pass on what they have not looked at."""

import shutil
import unittest
from xml.etree import ElementTree

from support import ROOT, CommandTest

FAULTS = ROOT / "tests/faults"


class RoundedTimes(CommandTest):
    def setUp(self):
        super().setUp()
        self.call("run", FAULTS / "throw.yaml")

    def record(self, times, form="{:.3f}"):
        """The throw at these times, which are printed in this form."""
        rows = [f"{form.format(t)},{3 * t},{20 * t - 9.81 * t * t / 2},0" for t in times]
        self.write("log.csv", "\n".join(["time,x,y,z", *rows]))

    def diff(self, status=0):
        """The verdict does not depend on the order."""
        self.call("diff", "log.csv", "throw.h5", "--tolerance", 1e-9, status=status)
        return self.report("diff", "throw.h5", "log.csv", "--tolerance", 1e-9, status=status)

    def test_a_fault_in_a_frame_with_a_rounded_time_is_found(self):
        report = self.report("diff", "throw.h5", FAULTS / "throw_in_ms.csv", "--tolerance", 1e-6,
                             status=1)
        self.assertEqual(report["frames"], 241)
        self.assertGreater(report["first"]["difference"], 70)

    def test_every_frame_is_matched_however_times_are_printed(self):
        for form in ["{:.2f}", "{:.3f}", "{:.3g}", "{:.2e}", "{:g}", "{!r}"]:
            self.record([i / 60 for i in range(241)], form)
            self.assertEqual(self.diff()["frames"], 241, form)

    def test_the_right_one_of_several_ticks_that_round_alike(self):
        self.call("run", FAULTS / "throw.yaml", "--dt", "1/240")
        self.record([i / 60 for i in range(241)], "{:.2f}")
        self.assertEqual(self.diff()["frames"], 241)

    def test_frames_that_cannot_be_matched_are_a_difference(self):
        ticks = [i / 60 for i in range(241)]
        for times, count in [([i / 50 for i in range(201)], 160), (ticks + [0.508], 1),
                             ([0, 1.008, 4], 1)]:
            self.record(times)
            first = self.diff(status=1)["first"]
            self.assertEqual(first["kind"], "frames")
            self.assertRegex(first["message"], f"^{count} frames? of log.csv cannot be matched")

    def test_a_finer_or_coarser_spacing_is_none(self):
        for rate, frames in [(240, 241), (10, 41), (2, 9)]:
            self.record([i / rate for i in range(4 * rate + 1)], "{:g}")
            self.assertEqual(self.diff()["frames"], frames)

    def test_round_times_do_not_hide_another_end(self):
        self.record([i / 2 for i in range(9)], "{:g}")
        self.call("run", FAULTS / "throw.yaml", "--ticks", 241)
        self.assertEqual(self.diff(status=1)["first"]["kind"], "length")


class Suites(CommandTest):
    def setUp(self):
        super().setUp()
        for name in ["s/a.yaml", "s/b.yaml", "s/deep/c.yaml", "t/d.yaml"]:
            self.write(name, "world: {ticks: 1}\nbodies: [{name: ball, mass: 1}]")
        self.call("test", ".", "--update")

    def errors_in(self, name):
        return ElementTree.parse(self.folder / name).find("testsuite").get("errors")

    def test_a_baseline_whose_scene_is_gone_fails_its_folder(self):
        (self.folder / "s/b.yaml").unlink()
        shutil.rmtree(self.folder / "s/deep")
        for words in [["s"], ["./s/", "s"], ["."], [self.folder], ["s", "--update"]]:
            scenes = self.report("test", *words, status=1)["scenes"]
            self.assertEqual([scene["baseline"] for scene in scenes if scene["failures"]],
                             ["baselines/s/b.yaml.json", "baselines/s/deep/c.yaml.json"])
        self.call("test", "t", "s/a.yaml")
        (self.folder / "baselines/s/b.yaml.json").unlink()
        (self.folder / "baselines/s/deep/c.yaml.json").write_text('{"notes": 1}')
        self.call("test", "s")

    def test_bad_input_turns_an_earlier_report_red(self):
        self.call("run", "s/a.yaml", "--every", 1, "--ticks", 10)
        for good, bad in [(["test", "s"], ["test", "missing"]),
                          (["test", "s"], ["test", "s", "--tap", "--json"]),
                          (["test", "s"], ["test", "s", "--no-such-option"]),
                          (["audit", "s/a.yaml", "a.h5"], ["audit", "s/a.yaml", "missing.csv"])]:
            self.call(*good, "--junit", "out.xml")
            self.call(*good, "--junit", "out.xml", "--help")
            self.assertEqual(self.errors_in("out.xml"), "0")
            self.call(*bad, "--junit", "out.xml", status=2)
            self.assertEqual(self.errors_in("out.xml"), "1")

    def test_a_file_that_is_no_report_stays(self):
        self.write("out.xml", '<?xml version="1.0"?>\n<notes><testsuite/></notes>')
        self.call("test", "missing", "--junit", "out.xml", status=2)
        self.assertIn("<notes>", (self.folder / "out.xml").read_text())

    def test_the_help_says_what_never_hides(self):
        for command in ["run", "sweep"]:
            self.assertRegex(self.call(command, "--help").stdout, "never.*failed expectations")


if __name__ == "__main__":
    unittest.main()
