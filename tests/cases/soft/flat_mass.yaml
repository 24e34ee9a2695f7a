description: A polygon's mass, centre and moment are those of the rects that it is made of, in either winding
world: {dimensions: 2, gravity: [0, 0], duration: 1}
bodies:
  - {name: ell, density: 1, shape: {type: polygon, points: [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]}}
  - {name: back, density: 1, position: [5, 0], shape: {type: polygon, points: [[0, 0], [0, 1], [0, 2], [1, 2], [1, 1], [2, 1], [2, 0], [0, 0]]}}
  - name: pair
    density: 1
    position: [10, 0]
    shapes: [{type: rect, size: [2, 1], position: [1, 0.5]}, {type: rect, size: [1, 1], position: [0.5, 1.5]}]
forces:
  - {type: constant, targets: ell, torque: 11/6}
  - {type: custom, targets: back, torque: 11*t}
expect:
  - {value: ell.mass, equals: 3, within: 1.0e-12}
  - {value: ell.inertia.zz, equals: 11/6, within: 1.0e-12}
  - {value: back.inertia.zz, equals: 11/6, within: 1.0e-12}
  - {value: pair.inertia.zz, equals: 11/6, within: 1.0e-12}
  - {value: ell.inertia.xx - pair.inertia.xx, equals: 0, within: 1.0e-12}
  - {value: ell.angle, equals: 0.5, within: 1.0e-9}
  - {value: back.angle, equals: 1, within: 1.0e-4}
  - {value: ell.position.x, equals: 5/6*(1 - cos(0.5) + sin(0.5)), within: 1.0e-9}
  - {findings: none}
