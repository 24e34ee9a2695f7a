description: Every force and every function, with events
world: {ticks: 40, seed: 7}
presets: [windy]
bodies:
  - {name: "b{i}", repeat: {i: 6}, mass: "uniform(1, 3)", shape: {type: box, size: [0.2, 0.3, 0.4]}, collides_with: [],
     position: ["normal(0, 1)", "normal(0, 0.3)", i], orientation: random, angular_velocity: [1, i, 2], linear_damping: 0.1}
  - {name: held, shape: {type: capsule, radius: 0.1, height: 0.5}, position: [3, 0, 0], lock: [z, rx], max_speed: 0.5, time_scale: 0.5}
  - {name: driver, type: kinematic, motion: {position: [sin(t), 2, cos(t)]}}
forces:
  - {type: gravity, acceleration: [1, 0, 0]}
  - {type: point_gravity, body: b0, gm: 2, min_distance: 0.1}
  - {type: mutual_gravity, G: 0.1, softening: 0.1}
  - {type: constant, force: [1, 2, 3], torque: [0, 0.1, 0], frame: body, region: {type: sphere, radius: 3}}
  - {type: acceleration, acceleration: [0, 0, 1], start: 0.01, stop: 0.1}
  - {type: drag, linear: 0.1, quadratic: 0.2, angular: 0.01}
  - {name: link, type: spring, a: b0, b: b1, point_a: [0.1, 0, 0], stiffness: 30, damping: 0.5}
  - {type: bungee, a: b2, b: driver, stiffness: 10, rest_length: 1}
  - {type: angular_spring, a: b3, b: b4, stiffness: 0.5, damping: 0.01}
  - {type: magnetic, a: b4, b: b5, strength_a: 1, strength_b: -2}
  - {type: explosion, center: [0, -1, 0], magnitude: 5, radius: 10}
  - {type: implosion, center: [1, 1, 1], magnitude: 5, radius: 10, falloff: linear}
  - {type: vortex, center: [0, 0, 0], axis: [0, 1, 0], magnitude: 2, lift: 1, radius: 8}
  - {type: turbulence, magnitude: 2}
  - {type: buoyancy, density: 50, drag: 1}
  - {type: surface_tension}
  - type: custom
    force:
      - tan(t) + asin(t) + acos(t) + atan(it.position.x) + atan2(it.velocity.y, 1)
      - sinh(t) + cosh(t) + tanh(it.speed) + exp(-t) + log(1 + t)
      - (1 + t)^1.7 + it.position.z % 0.3
events:
  - {at: 0.05, impulse: {body: b1, value: [0, 1, 0], point: [0.1, 0, 0]}}
  - {at: 0.06, radial_impulse: {center: [0, 0, 0], strength: 1, radius: 5}}
  - {when: t > 0.1, set: {path: forces.link.stiffness, value: 60}}
