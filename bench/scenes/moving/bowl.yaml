description: 250 capsules and 250 ten-point rocks fall into a bumpy bowl of 7200 triangles
include: [_quality.yaml]
params: {n: 500, smallest: 0.5}
world: {dt: 1/60, ticks: 300}
bodies:
  - {name: ground, type: static, shape: {type: mesh, file: bowl.obj}}
  - {name: "c{k}", repeat: {k: n/2}, orientation: random, shape: {type: capsule, radius: 0.25, height: 1}, position: [1.2*((2*k) % 8 - 3.5), 2 + 1.2*floor((2*k)/64), 1.2*(floor((2*k)/8) % 8 - 3.5)]}
  - {name: "h{k}", repeat: {k: n/2}, orientation: random, position: [1.2*((2*k + 1) % 8 - 3.5), 2 + 1.2*floor((2*k + 1)/64), 1.2*(floor((2*k + 1)/8) % 8 - 3.5)],
     shape: {type: hull, scale: 0.55, points: [[0.4358899, 0.0, 0.9], [-0.5265867, -0.4823966, 0.7], [0.0757129, 0.8627094, 0.5], [0.5804137, -0.7570469, 0.3], [-0.9797775, 0.1733089, 0.1], [0.8395259, 0.5340377, -0.1], [-0.2476467, -0.9212335, -0.3], [-0.3991572, 0.7685529, -0.5], [0.6708096, -0.2449786, -0.7], [-0.4029129, -0.1663166, -0.9]]}}
