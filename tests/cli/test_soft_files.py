"""Soft bodies from files, and scenes with soft bodies that are written back or overridden."""

import json
import unittest

import h5py
from support import CommandTest

# A triangle of 150 square pixels, with a particle inside it that is also joined to itself.
TRIANGLE = {
    "particles": [{"position": [0, 0], "radius": 2}, {"position": [30, 0], "radius": 0},
                  {"position": [0, 10], "lazy": True}, {"position": [5, 2], "is_internal": True}],
    "springs": [[0, 1], [1, 2], [2, 0]],
    "internal_springs": [[3, 0], [3, 3], [3, 1], [3, 2]],
    "polygon": [0, 1, 2],
}

SCENE = """\
world: {dimensions: 2, ticks: 5}
bodies:
  - {name: wedge, density: 2, position: [9, 0],
     shape: {type: polygon, file: one.qmesh, scale: 0.1}}
soft_bodies:
  - {name: pair, mesh: {type: file, path: two.qmesh, scale: 0.1}, stiffness: 50,
     shape_matching: {stiffness: 3, target: {orientation: 0.3}}, preserve_volume: true}
  - {mesh: {type: file, path: square.obj}, position: [-5, 0], stiffness: 9, lazy: true}
  - {repeat: {i: 2}, name: "cord_{i}", position: [0, 5 + i], orientation: 0.2, pin: [0],
     mesh: {type: rope, to: [1, 0], length: 1.2, segments: 3}, masses: [1, 2, 3, 4]}
forces:
  - {repeat: {i: 2}, type: spring, a: "cord_0[{i + 1}]", b: "soft_1[{i}]", stiffness: 1}
no_collide: [[pair, wedge]]
"""


class SoftFiles(CommandTest):
    def setUp(self):
        super().setUp()
        turned = {**TRIANGLE, "position": [50, 20], "rotation": 90}
        self.write("one.qmesh", json.dumps({"meshes": [TRIANGLE]}))
        self.write("two.qmesh", json.dumps({"meshes": [TRIANGLE, turned]}))
        self.write("square.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 3 4 1 2\n")
        self.write("soft.yaml", SCENE)

    def at_start(self, *expressions, words=()):
        self.write("probe.yaml", "include: soft.yaml\nworld: {ticks: 0}\nmetrics: "
                   + json.dumps({f"m{i}": text for i, text in enumerate(expressions)}))
        report = self.report("run", "probe.yaml", "-o", "/dev/null", *words)
        return [round(value, 12) for value in report["metrics"].values()]

    def test_a_qmesh_has_y_down_and_turns_clockwise_in_degrees(self):
        self.assertEqual(self.at_start("pair[2].position.y", "pair[5].position.x",
                                       "pair[5].position.y", "pair.volume", "wedge.mass"),
                         [-1, 5, -5, 3, 3])

    def test_particles_keep_the_order_of_an_obj_files_vertices(self):
        self.assertEqual(self.at_start("soft_1[1].position.x", "soft_1[1].position.y"), [-4, 0])

    def test_set_and_overrides_reach_a_soft_body(self):
        self.write("soft.yaml", SCENE + "overrides: {soft_bodies.cord_1.mass: 8}")
        self.assertEqual(self.at_start("pair[0].mass", "cord_0[3].mass", "cord_1[3].mass",
                                       words=["--set", "soft_bodies.pair.mass=4"]), [0.5, 4, 2])

    def test_the_resolved_and_recorded_scenes_run_alike_without_the_files(self):
        expected = self.report("run", "soft.yaml", "-o", "soft.h5")["state_hash"]
        resolved = self.call("check", "soft.yaml", "--resolved").stdout
        self.assertEqual([body["name"] for body in json.loads(resolved)["bodies"]], ["wedge"])
        with h5py.File(self.folder / "soft.h5") as result:
            recorded = result["scene"].asstr()[()]
        for name in ["one.qmesh", "two.qmesh", "square.obj"]:
            (self.folder / name).unlink()
        self.assertEqual(self.hash_of("-", input=resolved), expected)
        self.assertEqual(self.hash_of("-", input=recorded), expected)

    def test_a_rigid_body_of_several_meshes_is_the_compound_of_their_polygons(self):
        pieces = ["{type: polygon, points: [[0, 0], [3, 0], [0, -1]]}",
                  "{type: polygon, points: [[5, -2], [5, -5], [4, -2]]}"]
        results = []
        for shapes in ["{type: polygon, file: two.qmesh, scale: 0.1}", ", ".join(pieces)]:
            self.write("drop.yaml", f"""
world: {{dimensions: 2, duration: 0.6}}
bodies:
  - {{shape: {{type: plane, offset: -5.2}}}}
  - {{name: b, density: 2, angular_velocity: 0.1, shapes: [{shapes}]}}
forces: [{{type: fluid_drag}}]
metrics: {{mass: b.mass, spin: initial(b.kinetic_energy), x: b.position.x, y: b.position.y,
          contacts: contacts.count}}
""")
            results.append(self.report("run", "drop.yaml", "-o", "/dev/null")["metrics"])
        # Two triangles of 3 kg, each with I = m (9 + 1) / 18, and centroids (11/3, -8/3) apart.
        inertia = 2 * 3 * 10 / 18 + 1.5 * (121 + 64) / 9
        self.assertAlmostEqual(results[0]["mass"], 6, 12)
        self.assertAlmostEqual(results[0]["spin"], inertia * 0.1 ** 2 / 2, 12)
        self.assertGreater(results[0]["contacts"], 0)
        for name, value in results[1].items():
            self.assertAlmostEqual(results[0][name], value, 6, name)

    def test_a_flat_obj_may_have_pieces_but_no_hole(self):
        self.write("rigid.yaml", "world: {dimensions: 2, ticks: 0}\nmetrics: {mass: b.mass}\n"
                   "bodies: [{name: b, density: 1, shape: {type: polygon, file: flat.obj}}]")
        corners = "v 0 0 0\nv 9 0 0\nv 0 9 0\nv 1 1 0\nv 3 1 0\nv 1 3 0\n"
        self.write("flat.obj", corners + "f 1 2 4\nf 3 6 5\n")
        report = self.report("run", "rigid.yaml", "-o", "/dev/null")
        self.assertAlmostEqual(report["metrics"]["mass"], 4.5 + 5, 12)
        for faces, words in [("f 1 2 5 4\nf 2 3 6 5\nf 3 1 4 6\n", "no holes"),
                             ("f 1 2 4\nf 4 5 6\n", "meets itself at particle 3")]:
            self.write("flat.obj", corners + faces)
            self.assertIn(words, self.call("check", "rigid.yaml", status=2).stderr)

    def test_a_bad_qmesh_is_refused_with_its_place(self):
        for text, words in [
            ('{"meshes": [{"particles": [{}],\n"springs": [[0, 1]]}]}', "one.qmesh:2:17"),
            ('{"meshes": [{"particles": [{"position": [0]}]}]}', "expected [x, y]"),
            ('{"meshes": []}', "at least one particle"),
            ("[]", "meshes"),
        ]:
            self.write("one.qmesh", text)
            self.assertIn(words, self.call("check", "soft.yaml", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
