description: Ragdolls of 12 capsules topple on a plane
include: [_joints.yaml]
params: {n: 1, smallest: 0.08}
world: {dt: 1/500, duration: 3}
bodies:
  - {name: ground, friction: 0.6, shape: {type: plane}}
  - {name: "pelvis{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.09, height: 0.3}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [0 + 4*(d % 10), 1 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "belly{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.085, height: 0.27}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [0 + 4*(d % 10), 1.19 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "chest{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.095, height: 0.33}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [0 + 4*(d % 10), 1.38 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "head{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.09, height: 0.24}, orientation: {axis: [0, 0, 1], angle: 0}, position: [0 + 4*(d % 10), 1.63 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "thighl{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.065, height: 0.41}, orientation: {axis: [0, 0, 1], angle: 0}, position: [0.1 + 4*(d % 10), 0.7 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "calfl{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.05, height: 0.46}, orientation: {axis: [0, 0, 1], angle: 0}, position: [0.1 + 4*(d % 10), 0.26 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "arml{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.045, height: 0.3}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [0.335 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "forel{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.04, height: 0.31}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [0.645 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "thighr{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.065, height: 0.41}, orientation: {axis: [0, 0, 1], angle: 0}, position: [-0.1 + 4*(d % 10), 0.7 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "calfr{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.05, height: 0.46}, orientation: {axis: [0, 0, 1], angle: 0}, position: [-0.1 + 4*(d % 10), 0.26 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "armr{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.045, height: 0.3}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [-0.335 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
  - {name: "forer{d}", repeat: {d: n}, friction: 0.6, shape: {type: capsule, radius: 0.04, height: 0.31}, orientation: {axis: [0, 0, 1], angle: pi/2}, position: [-0.645 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], velocity: [0.3, 0, 1 + 0.01*d]}
joints:
  - {type: ball, repeat: {d: n}, a: "belly{d}", b: "pelvis{d}", anchor: [0 + 4*(d % 10), 1.1 + 0.5, 0 + 4*floor(d/10)], axis: [0, 1, 0], cone: 0.4, twist: 0.3}
  - {type: ball, repeat: {d: n}, a: "chest{d}", b: "belly{d}", anchor: [0 + 4*(d % 10), 1.28 + 0.5, 0 + 4*floor(d/10)], axis: [0, 1, 0], cone: 0.4, twist: 0.3}
  - {type: ball, repeat: {d: n}, a: "head{d}", b: "chest{d}", anchor: [0 + 4*(d % 10), 1.5 + 0.5, 0 + 4*floor(d/10)], axis: [0, 1, 0], cone: 0.5, twist: 0.5}
  - {type: ball, repeat: {d: n}, a: "thighl{d}", b: "pelvis{d}", anchor: [0.1 + 4*(d % 10), 0.92 + 0.5, 0 + 4*floor(d/10)], axis: [0, -1, 0], cone: 0.9, twist: 0.3}
  - {type: hinge, repeat: {d: n}, a: "calfl{d}", b: "thighl{d}", anchor: [0.1 + 4*(d % 10), 0.5 + 0.5, 0 + 4*floor(d/10)], axis: [1, 0, 0], limits: [-0.05, 2]}
  - {type: ball, repeat: {d: n}, a: "arml{d}", b: "chest{d}", anchor: [0.18 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], axis: [1, 0, 0], cone: 1.2, twist: 0.4}
  - {type: hinge, repeat: {d: n}, a: "forel{d}", b: "arml{d}", anchor: [0.485 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], axis: [0, -1, 0], limits: [-0.05, 2]}
  - {type: ball, repeat: {d: n}, a: "thighr{d}", b: "pelvis{d}", anchor: [-0.1 + 4*(d % 10), 0.92 + 0.5, 0 + 4*floor(d/10)], axis: [0, -1, 0], cone: 0.9, twist: 0.3}
  - {type: hinge, repeat: {d: n}, a: "calfr{d}", b: "thighr{d}", anchor: [-0.1 + 4*(d % 10), 0.5 + 0.5, 0 + 4*floor(d/10)], axis: [1, 0, 0], limits: [-0.05, 2]}
  - {type: ball, repeat: {d: n}, a: "armr{d}", b: "chest{d}", anchor: [-0.18 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], axis: [-1, 0, 0], cone: 1.2, twist: 0.4}
  - {type: hinge, repeat: {d: n}, a: "forer{d}", b: "armr{d}", anchor: [-0.485 + 4*(d % 10), 1.4 + 0.5, 0 + 4*floor(d/10)], axis: [0, 1, 0], limits: [-0.05, 2]}
