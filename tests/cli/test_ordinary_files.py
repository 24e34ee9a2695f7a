"""Scenes and tables as people save them: the clean file's hash, or a message with the cause."""

import codecs
import json
import os
import shutil
import subprocess
import unittest

import yaml

from support import CommandTest

CLEAN = """\
description: Größe 大小
world:
  dt: 0.001
  ticks: 20
bodies:
  - name: a
    mass: 0.5
    shape: {type: sphere, radius: 0.1}
  - {name: b, mass: 0.5, shape: {type: sphere, radius: 0.1}, position: [1.25, 0, 0]}
forces:
  - {type: spring, a: a, b: b, stiffness: 100, rest_length: 1}
"""
AS_JSON = json.dumps(yaml.safe_load(CLEAN), indent="\t", ensure_ascii=False)

TABLE = "label,m,x\na,0.5,0\nb,0.5,1.25\n"
TABLED = (CLEAN[:CLEAN.index("  - name: a")] +
          "  - {name: '{label}', table: rows.csv, mass: m, position: [x, 0, 0],\n"
          "     shape: {type: sphere, radius: 0.1}}\n" + CLEAN[CLEAN.index("forces:"):])


def savings(text):
    crlf = text.replace("\n", "\r\n")
    return {
        "CRLF": crlf.encode(),
        "CR": text.replace("\n", "\r").encode(),
        "no last newline": text.rstrip().encode(),
        "UTF-8 with a mark": crlf.encode("utf-8-sig"),
        "UTF-8 that was given a mark twice": codecs.BOM_UTF8 + text.encode("utf-8-sig"),
        "UTF-16LE with a mark": codecs.BOM_UTF16_LE + crlf.encode("utf-16-le"),
        "UTF-16BE with a mark": codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        "UTF-16LE": text.encode("utf-16-le"),
    }


class FileTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("tabled.yaml", TABLED)

    def save(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name


class Accepted(FileTest):
    def setUp(self):
        super().setUp()
        self.clean = self.hash_of(self.save("clean.yaml", CLEAN))

    def assert_same(self, name, content, scene=None, **options):
        self.save(name, content)
        self.assertEqual(self.hash_of(scene or name, **options), self.clean, content)

    def test_the_hash_tells_a_misread_number(self):
        misread = self.save("other.yaml", CLEAN.replace("1.25", "1"))
        self.assertNotEqual(self.hash_of(misread), self.clean)

    def test_line_ends_and_encodings(self):
        for name, text, scene in [("a.yaml", CLEAN, None), ("a.json", AS_JSON, None),
                                  ("rows.csv", TABLE, "tabled.yaml")]:
            for form, content in savings(text).items():
                with self.subTest(name=name, form=form):
                    self.assert_same(name, content, scene)

    def test_document_markers(self):
        for form in ["---\n{}", "%YAML 1.2\n---\n{}...\n", "# notes\n--- # the scene\n{}---\n"]:
            self.assert_same("a.yaml", form.format(CLEAN))

    def test_anchors_and_merge_keys(self):
        anchored = CLEAN.replace("- name: a", "- &first\n    name: a")
        own = "name: b, mass: 0.5, shape: {type: sphere, radius: 0.1}"
        for merged in ["<<: *first, name: b", "name: b, <<: [*first, {mass: 9}]"]:
            self.assert_same("a.yaml", anchored.replace(own, merged))

    def test_a_path_with_an_anchor_is_still_text_elsewhere(self):
        self.save("rows.csv", TABLE)
        self.assert_same("a.yaml", TABLED.replace("table: rows.csv", "table: &path rows.csv")
                         .replace("type: spring,", "type: spring, name: *path,"))

    def test_spellings_of_numbers(self):
        for dt, mass, ticks in [("1e-3", ".5", "2e1"), ("1.E-03", "+0.50", "20.0"),
                                ("'0.001'", '"0.5"', '"20"')]:
            self.assert_same("a.yaml", CLEAN.replace("0.001", dt).replace("0.5", mass)
                             .replace("20", ticks))

    def test_an_empty_value_is_an_empty_list(self):
        sections = ("include params presets quirks materials soft_bodies joints no_collide sensors "
                    "rays events metrics expect").split()
        self.assert_same("a.yaml", CLEAN.replace("name: a\n", "name: a\n    tags:\n    lock:\n") +
                         "".join(f"{key}:\n" for key in sections))
        soft = ("world: {ticks: 2}\nsoft_bodies: [{pin: %s, mesh: {type: explicit,\n"
                "  particles: [[0, 0, 0]], springs: %s, triangles: %s}}]")
        self.assertEqual(self.hash_of("-", input=soft % ("", "", "")),
                         self.hash_of("-", input=soft % ("[]", "[]", "[]")))

    def test_extensions(self):
        for name, text in [("A.YML", CLEAN), ("A.JSON", AS_JSON), ("a.txt", AS_JSON), ("a", CLEAN)]:
            self.assert_same(name, text)

    def test_tables_from_spreadsheets(self):
        for text in ["label;m;x\na;0,5;0\nb;0,5;1,25\n", TABLE.replace(",", "\t"),
                     "# " + TABLE, "sep=;\n" + TABLE.replace(",", ";"),
                     "Masses,,\n\n" + TABLE + ",,\n",
                     '"x","label","m"\n"0","a",".5"\n"125e-2","b","5E-01"\n',
                     ",label, m, x\n0,a, 0.5, 0\n1,b, 0.5, 1.25\n"]:
            self.assert_same("rows.csv", text, "tabled.yaml")

    def test_a_label_that_looks_like_a_number_is_kept(self):
        self.save("rows.csv", TABLE.replace("\na,", "\n2e5,"))
        self.assert_same("a.yaml", TABLED.replace("a: a", "a: '2e5'"))

    def assert_any_script_works(self, **variables):
        folder = "мои сцены 1"
        self.save(f"{folder}/質量 表.CSV", TABLE.replace("\na,", "\nكرة أولى,"))
        self.save(f"{folder}/été.yml", TABLED.replace("rows.csv", "質量 表.CSV")
                  .replace("a: a", "a: كرة أولى"))
        scene = self.save(f"{folder}/σκηνή 2.yaml", "include: été.yml")
        options = {"env": {**os.environ, **variables}, "encoding": "utf-8"}
        self.assertEqual(self.report("run", scene, **options)["state_hash"], self.clean)
        rows = self.call("export", "σκηνή 2.h5", "-o", "-", **options).stdout
        self.assertIn("كرة أولى", rows)
        self.assertIn(",1.25,", rows)

    def test_names_and_paths_in_any_script(self):
        for locale in ["C", "C.UTF-8", "xx_XX.absent"]:
            self.assert_any_script_works(LC_ALL=locale)

    @unittest.skipUnless(shutil.which("localedef"), "no localedef")
    def test_a_locale_with_decimal_commas(self):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.folder / "de_DE"],
                       capture_output=True, check=False)
        variables = {"LOCPATH": str(self.folder), "LC_ALL": "de_DE"}
        mark = subprocess.run(["locale", "decimal_point"], env={**os.environ, **variables},
                              capture_output=True, check=False).stdout
        if mark != b",\n":
            self.skipTest("the sources of the locales are not installed")
        self.assert_any_script_works(**variables)

    def test_tight_commas_that_cannot_be_decimal_marks(self):
        flat = "world: {dimensions: 2, ticks: 1}\nbodies: [{mass: 1, position: %s}]"
        hashes = {self.hash_of("-", input=flat % position)
                  for position in ["[1, 5]", "[1,5]", "[1,5,0]", "[1, 5,0]", "[1.0,5, 0]"]}
        self.assertEqual(len(hashes), 1)


class Ambiguous(FileTest):
    def assert_refused(self, name, cases, scene=None):
        """Each case is a file's content, the line at fault, and words of the message."""
        for content, line, words in cases:
            with self.subTest(content=content):
                self.save(name, content)
                first = self.call("check", scene or name, status=2).stderr.splitlines()[0]
                self.assertTrue(first.startswith(f"{name}:{line}:"), first)
                self.assertIn(words, first)

    def test_decimal_commas(self):
        self.assert_refused("a.yaml", [(text, 2, "a decimal mark is a point") for text in [
            "bodies:\n- mass: 1,5",
            "bodies:\n- {mass: 1,5}",
            "\nparams: {a: 1,5}",
            "bodies:\n- {mass: 1, position: {x: 1,5, y: 0, z: 0}}",
            "bodies:\n- shape: {type: heightfield, size: 1, heights: [[0,5, 0,5], [1,5, 1,5]]}",
            "bodies:\n- {mass: 1, position: [1,5, 0, 0]}",
            "world: {dimensions: 2}\nbodies: [{mass: 1, position: [1,5, 0]}]",
            "bodies:\n- shape: {type: heightfield, size: [1,5, 2], heights: [[0, 0], [0, 0]]}"]])
        self.assert_refused("a.json", [('{"world":\n{"dt": 0,5}}', 2, "a decimal mark is a point")])
        self.save("a.yaml", "params: {k: 1}\nsweep: {vary: {k: [0,5, 1,5]}}")
        self.assertIn("a.yaml:2:20: error: 0,5 may be one number or two",
                      self.call("sweep", "a.yaml", status=2).stderr)

    def test_keys_in_the_wrong_case(self):
        self.assert_refused("a.yaml", [(text, 2, "Case matters") for text in [
            "\nBODIES: []",
            "world:\n  DT: 1",
            "bodies: [{mass: 1, layers: [ground]},\n  {mass: 1, collides_with: [Ground]}]",
            "bodies:\n- shape: {Type: sphere, radius: 1}",
            "bodies:\n- {mass: 1, position: {X: 1}}",
            "bodies:\n- {mass: 1, orientation: {Euler: [0, 0, 0]}}"]])

    def test_yaml(self):
        self.assert_refused("a.yaml", [
            ("world:\n\tdt: 1", 2, "not tabs"),
            ("world:\n  dt: 1\n  dt: 2", 3, 'duplicate key "dt"; it is first given on line 2'),
            ("bodies:\n- mass: 1\n  layers: ground, walls", 3, "needs its brackets"),
            ("params: {a: 1}\nbodies: [{name: b, mass: 2}, {name: a-b, mass: 3}]\n"
             "metrics: {m: {value: a-b.mass}}", 3, "could be a body or a difference"),
            ("world: {}\n---\nworld: {}", 3, "second YAML document"),
            ("```yaml\nworld: {}\n```", 1, "Markdown fence"),
            ('{"world": {}, // slow\n"bodies": []}', 2, "starts no comment"),
            ("include: parts\\base.yaml", 1, 'folders are parted by "/"'),
            ("world: {}\n# café".encode("latin-1"), 2, "save the file as UTF-8")])

    def test_json(self):
        self.assert_refused("a.json", [
            ('{\n// slow\n"world": {}}', 2, "no comments"),
            ('{\n"world": {} /* slow */}', 2, "no comments"),
            ('{\n"world": {},\n}', 2, "trailing comma"),
            ('{"world": {},\n"world": {}}', 2, "duplicate key"),
            ('{"world":\n{"dt": .5}}', 2, "digit before the point"),
            ('{"world":\n{"dt": 1/240}}', 2, "an expression needs quotes"),
            ('{"world":\n{"sleep": True}}', 2, "spells this true"),
            ('{\n"include": "C:\\scenes"}', 2, "backslash"),
            ('{\n"description": "C:\\users"}', 2, "backslash"),
            ('{\n"description": "C:\\up"}', 2, "backslash"),
            ('{\n"description": "a\\u0000b"}', 2, "NUL")])

    def test_characters_that_look_like_others(self):
        self.assert_refused("a.yaml", [
            ("world:\n\u00a0\u00a0dt: 1", 2, "no-break space"),
            ("world:\n  \u200bdt: 1", 2, "invisible character"),
            ("world:\n  gravity: [0, \u22129.81, 0]", 2, "typeset minus"),
            ("world:\n  up: \u201cz\u201d", 2, "curly quotes"),
            ("params:\n  tilt: 30\u00b0", 2, "30*deg")])
        self.assert_refused("a.json", [("{\n\u201cworld\u201d: {}}", 2, "curly quotes")])

    def test_tables(self):
        self.assert_refused("rows.csv", [
            ("label,m,x\na,0,5,0\n", 2, "a decimal mark is a point"),
            ('label,m,x\na,"1,250",0\nb,1,1\n', 2, "thousands are not grouped"),
            ("label\tm\tx\na\t1,250\t0\nb\t1\t1\n", 2, "1,250 may have a decimal mark or grouped"),
            ("label;m;x\na;1;0\nb;1.250;1\n", 3, "1.250 may have a decimal mark or grouped"),
            ("label,m\na,1\nlabel,m,x\nb,1,1\n", 2, "comes before the names of the columns"),
            ("m,x,\n1,2,\n,,\nlabel,m,x\nb,1,1\n", 2, "comes before the names of the columns"),
            ("label,m,m\na,1,1\n", 1, 'duplicate key "m"'),
            ("label,m,x\na,,0\nb,1,1\n", 2, 'expected a number in the column "m"'),
            ("label,m,x\na,1,\u22121\nb,1,1\n", 2, "typeset minus")], "tabled.yaml")
        self.save("rows.csv", TABLE.replace("label,m", "label,M"))
        self.assertIn('did you mean "M"', self.call("check", "tabled.yaml", status=2).stderr)
        self.save("rows.csv", "Masses, of, two, balls\n" + TABLE.replace("\n", ",\n"))
        self.assertIn('line 1 of "rows.csv" names the table\'s columns: "Masses", "of"',
                      self.call("check", "tabled.yaml", status=2).stderr)

    def test_a_workbook_or_a_result_in_the_place_of_text(self):
        self.save("rows.csv", b"PK\3\4\x14\0")
        self.assertEqual(self.call("check", "tabled.yaml", status=2).stderr.count("as CSV"), 1)
        self.call("run", "spring.yaml", "--ticks", 1)
        self.assertIn("info --scene", self.call("check", "spring.h5", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
