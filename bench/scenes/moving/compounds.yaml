# `python3 bench/terrain.py bench/scenes/moving/terrain.obj` writes the mesh, for a run by hand.
description: Four compounds of 22 hulls, each 7 m long, roll down a bumpy valley of 60,000 triangles
include: [_quality.yaml]
params: {n: 4, smallest: 0.25}
world: {dt: 1/60, ticks: 300}
bodies:
  - {name: ground, type: static, shape: {type: mesh, file: terrain.obj}}
  - name: "log{k}"
    repeat: {k: n}
    position: [16*(k % 2) - 8, 3.2, 6*floor(k/2) + 2*(k % 2) - 11]
    orientation: {axis: [0, 1, 0], angle: 0.1*k - 0.15}
    velocity: [0, 0, 2]
    angular_velocity: [6, 0, 0]
    shapes:
      - {type: hull, repeat: {i: 22}, file: segment.obj, position: [0.32*(i - 10.5), 0, 0], orientation: {axis: [1, 0, 0], angle: i}}
