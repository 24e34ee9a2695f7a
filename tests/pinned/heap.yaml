description: Boxes that start inside each other are eased apart, while needles tumble into them
world: {dt: 1/60, ticks: 12, seed: 1}
bodies:
  - {shape: {type: plane}}
  - {name: "box_{i}_{j}_{k}", repeat: [{i: 3}, {j: 3}, {k: 3}], shape: {type: box, size: [1, 1, 1]}, position: [0.95*i, 0.5 + 0.95*j, 0.95*k]}
  - {name: "needle{i}", repeat: {i: 2}, shape: {type: box, size: [2, 0.02, 0.02]}, position: [2*i, 3.9, 1], orientation: random, velocity: [0, -3, 0], angular_velocity: [4, 3, 5]}
