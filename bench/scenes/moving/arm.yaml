description: A 7-link arm whose hinges are driven to and fro by motors
include: [_joints.yaml]
params: {torque: 1000, smallest: 0.1}
world: {dt: 1/500, duration: 8}
bodies:
  - {name: "l{i}", repeat: {i: 7}, collides_with: [], shape: {type: capsule, radius: 0.05, height: 0.3}, position: [0, 0.15 + 0.3*i, 0]}
joints:
  - {type: hinge, a: l0, anchor: [0, 0, 0], axis: [0, 1, 0], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(1.5*t+0)", max_torque: torque}}
  - {type: hinge, a: l1, b: l0, anchor: [0, 0.3*1, 0], axis: [0, 0, 1], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(2.1*t+0)", max_torque: torque}}
  - {type: hinge, a: l2, b: l1, anchor: [0, 0.3*2, 0], axis: [0, 1, 0], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(2.2*t+0)", max_torque: torque}}
  - {type: hinge, a: l3, b: l2, anchor: [0, 0.3*3, 0], axis: [0, 0, 1], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(2.3*t+0)", max_torque: torque}}
  - {type: hinge, a: l4, b: l3, anchor: [0, 0.3*4, 0], axis: [0, 1, 0], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(2.4*t+0)", max_torque: torque}}
  - {type: hinge, a: l5, b: l4, anchor: [0, 0.3*5, 0], axis: [0, 0, 1], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(2.5*t+0)", max_torque: torque}}
  - {type: hinge, a: l6, b: l5, anchor: [0, 0.3*6, 0], axis: [0, 1, 0], limits: [-2.5, 2.5], motor: {speed: "1.5*cos(2.6*t+0)", max_torque: torque}}
metrics:
  tipx: {value: l6.position.x}
  tipy: {value: l6.position.y}
