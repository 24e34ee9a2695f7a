description: In 2D a disc rolls down a slope at 2/3 of the sliding rate, a ball at 5/7, and a rect slides
params: {slope: 20*deg, pull: 9.81*sin(slope), press: 9.81*cos(slope)}
world: {dimensions: 2, gravity: [pull, -press], duration: 2}
bodies:
  - {name: ground, type: static, friction: 0.5, shape: {type: rect, size: [100, 100]}, position: [0, -50]}
  - {name: disc, shape: {type: circle, radius: 0.25}, position: [0, 0.25]}
  - {name: ball, shape: {type: sphere, radius: 0.25}, position: [10, 0.25]}
  - {name: sled, friction: 0.02, shape: {type: rect, size: [1, 0.5]}, position: [20, 0.25]}
expect:
  - {value: disc.position.x, equals: 2/3*pull*2, within: 0.001}
  - {value: disc.angle, equals: -2/3*pull*2/0.25, within: 0.004}
  - {value: ball.position.x, equals: 10 + 5/7*pull*2, within: 0.001}
  - {value: sled.position.x, equals: 20 + (pull - 0.1*press)*2, within: 0.001}
  - {findings: none}
