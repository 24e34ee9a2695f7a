description: Every shape falls on every kind of ground and on the others, some of them jointed
world: {dt: 1/120, ticks: 30, seed: 1}
bodies:
  - {shape: {type: plane, offset: -0.2}}
  - {type: static, shape: {type: heightfield, size: [4, 4], heights: [[0, 0.1, 0], [0.1, 0, 0.2], [0, 0.1, 0]]}}
  - {type: static, position: [5, 0, 0], shape: {type: mesh, vertices: [[-2, 0, -2], [2, 0.1, -2], [2, 0, 2], [-2, 0.1, 2]], triangles: [[0, 2, 1], [0, 3, 2]]}}
  - {name: "ball{i}", repeat: {i: 3}, shape: {type: sphere, radius: 0.2}, position: [5*i, 0.4, 0], restitution: 0.5, rolling_friction: 0.01, velocity: [1, -1, 0]}
  - {name: "box{i}", repeat: {i: 3}, shape: {type: box, size: [0.3, 0.2, 0.25]}, position: [5*i + 0.5, 0.4, 0], orientation: random, velocity: [0, -1, 0]}
  - {name: "pill{i}", repeat: {i: 3}, shape: {type: capsule, radius: 0.1, height: 0.4}, position: [5*i - 0.5, 0.4, 0], orientation: random, velocity: [2, -1, 0]}
  - {name: "can{i}", repeat: {i: 3}, shape: {type: cylinder, radius: 0.15, height: 0.2}, position: [5*i + 0.5, 0.4, 0.5], orientation: random, velocity: [0, -1, -2]}
  - {name: "rock{i}", repeat: {i: 3}, position: [5*i, 0.4, -0.6], orientation: random, velocity: [0, -1, 2],
     shape: {type: hull, points: [[0.2, 0, 0], [-0.2, 0.05, 0], [0, 0.2, 0.03], [0, -0.15, 0], [0.02, 0, 0.2], [0, 0, -0.2]]}}
  - {name: "link{i}", repeat: {i: 3}, position: [15 + i/2, 0, 0], shapes: [{type: sphere, radius: 0.1}, {type: box, size: [0.1, 0.1, 0.3], position: [0.1, 0, 0]}]}
joints:
  - {type: fixed, a: link0, b: link1}
  - {type: ball, a: link1, b: link2, anchor: [15.75, 0, 0], axis: [1, 0, 0], cone: 0.01}
  - {type: distance, a: link2, point_b: [16, 1, 0]}
