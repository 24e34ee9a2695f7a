description: A cloth that is large enough for five threads
world: {ticks: 2, solver: {substeps: 2}}
soft_bodies:
  - {mesh: {type: cloth, size: 1, resolution: 38}, stiffness: 20, bending: 1.0e-5, stretch_limits: [0.5, 1.1], pin: [0], angular_velocity: [1, 2, 3]}
