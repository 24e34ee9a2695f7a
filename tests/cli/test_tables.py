"""Tables, recordings and grids whose headers and last rows could be misread."""

import json
import math
import shutil
import unittest

from support import ROOT, CommandTest

SCENE = """\
world: {ticks: 1}
bodies: [{name: "{label}", table: rows.csv, mass: m, position: [x, 0, 0], tags: [g]}]
metrics: {n: "count_of(g, 1)", mass: "sum_of(g, it.mass)", x: "max_of(g, it.position.x)"}
"""
ROWS = "label,m,x\na,1,0\nb,2,1\nc,4,3\n"


class TableTest(CommandTest):
    def metrics(self, rows, scene=SCENE):
        self.write("rows.csv", rows)
        return self.report("run", "-", "-o", "/dev/null", input=scene)["metrics"]

    def refusal(self, rows, scene=SCENE):
        self.write("rows.csv", rows)
        return self.call("check", "-", input=scene, status=2).stderr


class Totals(TableTest):
    def test_a_row_of_sums_is_refused_whatever_its_label(self):
        for name in ["totals.yaml", "totals.csv"]:
            shutil.copy(ROOT / "tests/faults" / name, self.folder)
        self.assertIn("totals.csv:5:1: error: this row holds the totals",
                      self.call("check", "totals.yaml", status=2).stderr)
        for rows in [ROWS + "Summe,7,4", ROWS + "合計,7.0,4e0", ROWS + ",7,4", ROWS + "2024,7,4",
                     "label;m;x\na;0,1;-1\nb;0,2;0\nc;0,4;1\nall;0,7;0",
                     "label,m,x\na,0.33,1\nb,0.33,1\nc,0.33,1\nrounded,1.00,3",
                     "label,m,x\na,1200.4,1\nb,2300.4,1\nc,10.4,1\nGesamt,3511,3",
                     "label,m,x\na,1.9885e30,1\nb,1.898e27,1\nc,5.68e26,1\nall,1.991e30,3",
                     "label,m (g),x,y,age\na,1,0,0,1\nb,2,1,0,5\nc,4,3,0,2\nall,7,4,0,",
                     ",label,m,x\n0,a,1,0\n1,b,2,1\n2,c,4,3\n9,all,7,4"]:
            self.assertIn("rows.csv:5:1: error: this row holds the totals", self.refusal(rows))

    def test_other_last_rows_are_data(self):
        for rows in [ROWS + "d,7,5", ROWS + "d,7.01,4", "label,m,x\na,1,1\nb,2,2\nc,3,3",
                     "label,m,x\na,1,0\nb,2,0\nc,4,0\nd,7,0",
                     "label,m,x\na,0.1,0.1\nb,0.2,0.2\nc,0.3,0.3\nd,0.7,0.7"]:
            self.assertEqual(self.metrics(rows)["n"], rows.count("\n"))

    def test_the_scene_may_say_what_the_last_row_is(self):
        for said, count, mass in [("data", 4, 14), ("totals", 3, 7)]:
            scene = SCENE.replace("rows.csv", "{path: rows.csv, last_row: %s}" % said)
            found = self.metrics(ROWS + "d,7,4", scene)
            self.assertEqual((found["n"], found["mass"]), (count, mass))
        for table in ["{path: rows.csv, last_row: sum}", "{file: rows.csv}"]:
            self.assertIn("last_row: data", self.refusal(ROWS, SCENE.replace("rows.csv", table)))


class Columns(TableTest):
    def test_units_are_converted(self):
        for unit, value in [("(mm)", 0.0123), ("[km]", 12300), ("(Meters)", 12.3), ("(-)", 12.3),
                            ("(ft)", 12.3 * 0.3048), ("(km/h)", 12.3 / 3.6), ("(g/cm³)", 12300),
                            ("(N/mm)", 12300), ("(kg m^2)", 12.3), ("(cm s-1)", 0.123),
                            ("(N/(mm/s))", 12300), ("(µs)", 12.3e-6), ("(1/min)", 0.205),
                            ("(°)", math.radians(12.3)), ("(rpm)", 0.41 * math.pi), ("(%)", 0.123)]:
            found = self.metrics(f"label (text),m(g),x {unit}\na,250,12.3\n",
                                 SCENE.replace("[x,", "[1*x,"))
            self.assertEqual(found["mass"], 0.25)
            self.assertAlmostEqual(found["x"] / value, 1, 14, unit)

    def test_a_unit_of_the_wrong_kind_is_refused(self):
        self.assertIn('does not measure "mass"', self.refusal("label,m (mm),x\na,1,0\n"))
        self.assertIn('does not measure "position"', self.refusal("label,m,x (km/h)\na,1,36\n"))

    def test_a_power_of_ten_costs_no_bit(self):
        self.assertNotEqual(4.1 / 1000, 0.0041)
        self.assertEqual(self.metrics("label,m,x (mm)\na,1,4.1\n")["x"], 0.0041)

    def test_an_unknown_or_ambiguous_unit_is_refused_only_where_it_is_used(self):
        for unit in ["Msun", "ms^-1", "kg/m s", "1000 kg", "10^3 kg", "m^"]:
            self.assertIn(f'is in "{unit}"', self.refusal(f"label,m ({unit}),x\na,1,0\n"))
        self.assertEqual(self.metrics("label,m,x,price ($),y (m),y (ft)\na,2,0,1,1,3")["mass"], 2)
        self.assertIn('two columns are named "m"', self.refusal("label,m (g),m (kg),x\na,1,1,0"))

    def test_no_column_is_ignored_beside_a_param(self):
        scene = SCENE + "params: {m: 5}"
        for name, words in [("M", 'the column "M" is never used'), ("M (kg)", "never used"),
                            ("m (kg)", "rename one"), ("m (Msun)", "no known unit")]:
            self.assertIn(words, self.refusal(f"label,{name},x\na,1,0\n", scene))
        both = scene.replace("mass: m,", "mass: M + m,")
        self.assertEqual(self.metrics("label,M,x\na,1,0\n", both)["mass"], 6)

    def test_a_result_holds_the_converted_rows(self):
        self.write("rows.csv", "label,m (g),x (cm)\na,250,50\n")
        self.call("run", "-", "-o", "a.h5", input=SCENE)
        (self.folder / "rows.csv").unlink()
        stored = self.call("info", "a.h5", "--scene").stdout
        self.assertEqual(self.metrics("", stored), {"n": 1, "mass": 0.25, "x": 0.5})


class Recordings(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("a.yaml", "world: {gravity: [0, 0, 0], dt: 0.25, ticks: 8}\n"
                             "bodies: [{name: b, mass: 1, velocity: [2, 0, 0]}]")
        self.call("run", "a.yaml")

    def diff(self, header, *words, gap=",", time=1, length=1, speed=2, status=0):
        rows = [gap.join(map(str, [time * i / 4, length * i / 2, 0, 0, speed, 0, 0]))
                for i in range(9)]
        self.write("log.csv", "\n".join([header, *rows]))
        return self.report("diff", "a.h5", "log.csv", *words, status=status)

    def test_columns_with_units_are_read_and_converted(self):
        plain = "Time (s),x (m),y (m),z (m),vx (m/s),vy (m/s),vz (m/s)"
        self.assertEqual(self.diff(plain)["largest"], {"position": 0, "velocity": 0})
        self.assertEqual(self.diff(plain, speed=5, status=1)["largest"]["velocity"], 3)
        for header in [plain.upper(), plain.replace(" (", "（").replace(")", "）")]:
            self.assertEqual(self.diff(header)["largest"], {"position": 0, "velocity": 0})
        small = "time [ms],x [mm],y,z,vx [cm/s],vy,vz"
        self.assertEqual(self.diff(small, time=1000, length=1000, speed=200)["frames"], 9)

    def test_a_wrong_unit_is_refused(self):
        for header in ["time (frames),x,y,z,vx,vy,vz", "time,x (px),y,z,vx,vy,vz",
                       "time,x,y,z,vx (m),vy,vz", "Time (Ms),x,y,z,vx,vy,vz"]:
            self.assertIn("no known unit", json.dumps(self.diff(header, status=2)))

    def test_options_go_with_units(self):
        self.diff("time (frames),x,y,z,vx,vy,vz", "--time-scale", "1/4", time=4)
        self.diff("T (ms),x,y,z,vx,vy,vz", "--columns", "time=T (ms)", "--time-scale", 1e-3,
                  time=1000)
        self.diff("time,p[0],p[1],p[2],vx,vy,vz", "--columns", "x=p[0],y=p[1],z=p[2]")
        self.diff("time,px (mm),y,z,vx,vy,vz", "--columns", "x=px", length=1000)
        self.assertIn("--time-scale is 0.5", json.dumps(
            self.diff("time (s),x,y,z,vx,vy,vz", "--time-scale", 0.5, status=2)))

    def test_cells_may_be_parted_by_spaces(self):
        names = "time x y z vx vy vz"
        for header, gap in [(names, " "), ("# " + names, " "), (f"  {names} \r", "  \t "),
                            ("Run 3 of 5, by Bullet\n" + names, " "),
                            ('"time" x (m) y [m] z vx (m s-1) vy vz', " ")]:
            report = self.diff(header, gap=gap)
            self.assertEqual((report["frames"], report["largest"]),
                             (9, {"position": 0, "velocity": 0}))
        self.write("log.csv", "time x y z\n0 0 0 0\n1 2 0\n")
        self.assertIn("log.csv:3:1: error: this row has 3 cells",
                      self.call("audit", "a.yaml", "log.csv", status=2).stderr)


class Grids(CommandTest):
    def heights(self, text, status=0, file="hills.csv"):
        self.write("hills.csv", text)
        scene = "bodies: [{type: static, shape: {type: heightfield, size: [1, 1], file: %s}}]"
        result = self.call("check", "-", "--resolved", input=scene % file, status=status)
        return result.stderr if status else json.loads(result.stdout)["bodies"][0]["shapes"][0][
            "heights"]

    def test_the_labels_that_pandas_writes_are_no_heights(self):
        text = ",0,1,2\n0,5.0,6.0,7.0\n1,8.0,9.0,4.0\n"
        for mark in ",;\t":
            self.assertEqual(self.heights(text.replace(",", mark)), [[5, 6, 7], [8, 9, 4]])

    def test_labels_that_could_be_heights_are_refused(self):
        self.assertIn("hills.csv:1:1: error: the first row counts up from 0",
                      self.heights("0,1,2\n5.0,6.0,7.0\n8.0,9.0,4.0\n", 2))
        self.assertIn("the first column counts up", self.heights("0,5.0,6.0\n1,8.0,9.0\n", 2))

    def test_a_ramp_can_still_be_written(self):
        self.assertEqual(self.heights("0.0,1,2\n0,1,2\n0,1,2\n"), [[0, 1, 2]] * 3)
        self.assertEqual(self.heights("0,1,2\n0,1,2\n"), [[0, 1, 2]] * 2)
        self.assertEqual(self.heights("0,0,0\n1,1,1\n2,2,2\n"), [[i] * 3 for i in range(3)])
        stored = r'{path: hills.csv, text: "0,1,2\n0,1,2\n0,1,2"}'
        self.assertEqual(self.heights("", file=stored), [[0, 1, 2]] * 3)


if __name__ == "__main__":
    unittest.main()
