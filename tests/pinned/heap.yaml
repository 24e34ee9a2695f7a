description: A crowd that starts inside itself is eased apart, while needles tumble into it
world: {dt: 1/60, ticks: 12, seed: 1}
bodies:
  - {shape: {type: plane}}
  - {name: "box_{i}_{j}_{k}", repeat: [{i: 5}, {j: 5}, {k: 5}], shape: {type: box, size: [1, 1, 1]}, position: [0.95*i, 0.5 + 0.95*j, 0.95*k]}
  - {name: "needle{i}", repeat: {i: 3}, shape: {type: box, size: [2, 0.005, 0.005]}, position: [2*i, 5.8, 2], orientation: random, velocity: [0, -3, 0], angular_velocity: [4, 3, 5]}
