"""`ohaosim audit` gives each recording of a real engine the verdict that its index lists."""

import unittest

import yaml
from support import ROOT, CommandTest

ENGINES = ROOT / "tests" / "recordings" / "engines"


class Index(CommandTest):
    def test_each_recording_gives_what_the_index_says(self):
        index = yaml.safe_load((ENGINES / "_index.yaml").read_text())
        self.assertEqual(set(index), {path.stem for path in ENGINES.glob("*.csv")})
        for name, entry in index.items():
            with self.subTest(name):
                report = self.report("audit", ENGINES / f"{name}.yaml", ENGINES / f"{name}.csv",
                                     "--fail-on", "warning", *entry["options"].split(),
                                     status=int(entry["finding"] is not None))
                codes = {f["code"] for f in report["findings"] if f["severity"] != "note"}
                self.assertEqual(codes, {entry["finding"]} - {None})
                if entry["finding"] is None:
                    self.assertGreater(min(body["any"] for body in report["coverage"]), 0.5)


if __name__ == "__main__":
    unittest.main()
