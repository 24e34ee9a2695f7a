description: A block of boxes and balls jostles, as one sub-stepped island
world: {dt: 1/60, ticks: 3, seed: 1}
bodies:
  - {shape: {type: plane}}
  - {name: "box_{i}_{j}_{k}", repeat: [{i: 14}, {j: 3}, {k: 14}], shape: {type: box, size: [1, 1, 1]}, position: [1.002*i, 0.5 + 1.002*j, 1.002*k],
     velocity: ["normal(0, 0.3)", 0, "normal(0, 0.3)"], angular_velocity: [0, "normal(0, 0.2)", 0]}
  - {name: "ball_{i}_{k}", repeat: [{i: 14}, {k: 14}], shape: {type: sphere, radius: 0.5}, position: [1.002*i, 3.506, 1.002*k], velocity: [0.3, 0, 0]}
