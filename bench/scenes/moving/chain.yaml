description: A 30-link chain is let go at the angle a from the vertical
include: [_joints.yaml]
params: {n: 30, a: 0.5, smallest: 0.04}
world: {dt: 1/500, duration: 4}
bodies:
  - {name: "l{i}", repeat: {i: n}, collides_with: [], shape: {type: capsule, radius: 0.02, height: 0.1}, orientation: {axis: [0, 0, 1], angle: a}, position: [(0.05 + 0.1*i)*sin(a), -(0.05 + 0.1*i)*cos(a), 0]}
joints:
  - {type: hinge, a: l0, anchor: [0, 0, 0], axis: [0, 0, 1]}
  - {type: hinge, repeat: {i: n - 1}, a: "l{i + 1}", b: "l{i}", anchor: [0.1*(i + 1)*sin(a), -0.1*(i + 1)*cos(a), 0], axis: [0, 0, 1]}
metrics:
  E: {value: energy.total}
