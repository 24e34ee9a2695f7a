description: In 2D a raft floats at the depth that its density gives, and a disc falls at its terminal speed
world: {dimensions: 2, duration: 8}
bodies:
  - {name: raft, density: 400, angular_damping: 3, shape: {type: rect, size: [2, 0.5]}, position: [0, 0.2], orientation: 0.1}
  - {name: disc, mass: 1, shape: {type: circle, radius: 0.25}, position: [5, 0]}
forces:
  - {type: buoyancy, targets: raft, drag: 5000}
  - {type: fluid_drag, targets: disc, density: 1, coefficient: 1}
expect:
  - {value: raft.position.y, equals: 0.05, within: 1.0e-5}
  - {value: raft.angle, equals: 0, within: 1.0e-5}
  - {value: disc.speed, equals: sqrt(2*9.81/0.5), within: 0.001}
  - {findings: none}
