# Each part stands apart from the others, so that its motion has a closed form.
version: 1
description: A little of everything that version 1 can say
include: [common.json]
params: {k: 100, speed: 3}
world: {dt: 1/240, duration: 0.5, integrator: verlet, seed: 7}
materials:
  felt: {density: 300, friction: 0.4, static_friction: 0.6, restitution: 0}
bodies:
  - {name: ball, mass: 2, shape: {type: sphere, radius: 0.1}, position: [0, 5, 0],
     velocity: [speed, 0, 0], tags: [thrown]}
  - {name: crate, material: felt, shape: {type: box, size: [1, 1, 1]}, position: [-3, 0.5, 0]}
  - {name: bob, mass: 1, position: [-6, 2, 0]}
  - {name: "weight_{i}", repeat: {i: 2}, mass: 1 + 2*i, gravity_scale: 0, position: [1.1*i, 2, 4]}
  - {name: "post_{id}", table: posts.csv, type: static, position: [x, 1, -4],
     shape: {type: capsule, radius: 0.1, height: 2}}
  - {name: wedge, density: 600, gravity_scale: 0, shape: {type: mesh, file: wedge.obj},
     position: [6, 2, 0], orientation: {axis: [0, 1, 0], angle: 90*deg}}
soft_bodies:
  - {name: sheet, mass: 0.9, stiffness: 200, position: [0, 6, -8],
     mesh: {type: cloth, size: [1, 1], resolution: [3, 3]}}
forces:
  - {name: link, type: spring, a: weight_0, b: weight_1, stiffness: k, rest_length: 1}
joints:
  - {name: cord, type: distance, a: bob, point_b: [-6, 3, 0]}
sensors:
  - {name: gate, shape: {type: box, size: [0.2, 20, 1]}, position: [0.5, 11, 0]}
rays:
  - {name: plumb, origin: [-3, 4, 0], direction: [0, -1, 0], length: 10, all_hits: true}
events:
  - {name: kick, at: 0.25, impulse: {body: wedge, value: [0, 0, 50]}}
metrics:
  reach: {value: ball.position.x}
  height: {value: ball.position.y, every: 0.25}
  longest: {value: "distance(weight_0, weight_1)", over: max}
expect:
  - {value: ball.position.y, equals: 5 - 9.81/8, within: 1.0e-6}
  - {value: "distance(weight_0, weight_1)", equals: "1 + 0.1*cos(0.5*sqrt(k/0.75))", within: 1.0e-4}
  - {value: wedge.velocity.z, equals: 0.5, within: 1.0e-9}
  - {value: plumb.distance, equals: 3, within: 1.0e-3}
  - {findings: none}
baseline: {within: 0.01}
diagnostics: {energy_tolerance: 0.01}
output: {every: 8, compress: true, record: [contacts, contact_force, joint_force]}
sweep:
  vary:
    speed: {from: 1, to: 3, count: 3}
    world.integrator: [verlet, rk4]
