description: A pole on a cart, which falls unless something pushes the cart. See cartpole.py

params: {tilt: 12*deg, length: 1}
world: {dimensions: 2, dt: 1/200, duration: 10}

bodies:
  - {name: cart, mass: 1, shape: {type: rect, size: [0.4, 0.2]}}
  - name: pole
    mass: 0.1
    shape: {type: rect, size: [0.04, length]}
    position: [-length/2*sin(tilt), length/2*cos(tilt)]
    orientation: tilt

joints:
  - {name: rail, type: slider, a: cart, axis: [1, 0]}
  - {name: pivot, type: hinge, a: pole, b: cart, anchor: [0, 0]}

expect:
  - {value: abs(pole.angle), over: max, below: 15*deg}
  - {value: abs(pole.angle), below: 0.01*deg}
  - {value: abs(cart.position.x), below: 0.001}
