description: Each kind of soft body meets the ground, a rigid body and the others
world: {dt: 1/120, ticks: 24}
bodies:
  - {shape: {type: plane}}
  - {name: weight, mass: 1, shape: {type: box, size: [0.1, 0.1, 0.1]}, position: [1, 0.5, 0]}
soft_bodies:
  - {mesh: {type: lattice, size: 0.3, resolution: 3}, position: [0, 0.2, 0], stiffness: 300, damping: 0.2, shape_matching: {stiffness: 100}}
  - {mesh: {type: sphere, radius: 0.15, subdivisions: 1}, position: [0.05, 0.55, 0], stiffness: 200, preserve_volume: true, velocity: [0, -1, 0]}
  - {mesh: {type: cloth, size: 0.6, resolution: 5}, position: [0, 0.75, 0], mass: 0.1, stiffness: 20, bending: 1.0e-3, self_collision: true, velocity: [0, -2, 0]}
  - {name: rope, mesh: {type: rope, from: [1.5, 0.7, 0], to: [1, 0.55, 0], segments: 6}, mass: 0.2, pin: [0]}
joints:
  - {type: ball, a: weight, b: "rope[6]", anchor: [1, 0.55, 0]}
rays:
  - {origin: [0, 2, 0], direction: [0, -1, 0], length: 3}
