description: In 2D a rod swings back in half a period, a motor stops at its limit, and a slider and a weld hold
params: {swing: 0.05, half_period: pi*sqrt((1/3 + 0.01/12)/(9.81/2))*(1 + swing^2/16)}
world: {dimensions: 2, dt: half_period/400, ticks: 400}
bodies:
  - {name: rod, shape: {type: rect, size: [0.1, 1]}, position: [sin(swing)/2, -cos(swing)/2], orientation: swing}
  - {name: twin, shape: {type: rect, size: [0.1, 1]}, position: [3 + sin(swing)/2, -cos(swing)/2], orientation: swing}
  - {name: wheel, shape: {type: circle, radius: 0.3}, position: [6, 0]}
  - {name: bead, shape: {type: circle, radius: 0.1}, position: [10, 0]}
  - {name: shelf, shape: {type: rect, size: [1, 0.1]}, position: [13, 0], orientation: 1}
  - {name: bob, mass: 1, position: [16, 0]}
  - {name: held, shape: {type: circle, radius: 0.1}, position: [20, 0], lock: [y, rz], velocity: [1, 0]}
joints:
  - {type: hinge, name: pivot, a: rod, anchor: [0, 0]}
  - {type: ball, a: twin, anchor: [3, 0], axis: [0, -1], cone: 1}
  - {type: hinge, name: axle, a: wheel, limits: [0, 5], motor: {speed: 10, max_torque: 1000}}
  - {type: slider, name: rail, a: bead, axis: [-1, -1]}
  - {type: fixed, a: shelf, anchor: [12, 0]}
  - {type: distance, a: bob, point_b: [17, 0]}
expect:
  - {value: rod.angle, equals: -swing, within: 1.0e-6}
  - {value: twin.angle, equals: -swing, within: 1.0e-6}
  - {value: pivot.angle, equals: -2*swing, within: 1.0e-6}
  - {value: wheel.angle, equals: 5, within: 1.0e-6}
  - {value: rail.position, equals: 9.81/sqrt(2)*half_period^2/2, within: 1.0e-6}
  - {value: shelf.angle, equals: 1, within: 1.0e-8}
  - {value: "norm(bob.position - [17, 0])", equals: 1, within: 1.0e-7}
  - {value: "norm(held.position - [20 + half_period, 0])", equals: 0, within: 1.0e-9}
  - {value: "max_of('*', abs(it.position.z))", over: max, equals: 0, within: 0}
  - {findings: none}
