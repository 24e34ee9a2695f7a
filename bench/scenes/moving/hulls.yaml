description: 300 hulls of 42 vertices and 80 faces fall into a bin
include: [_quality.yaml, _bin.yaml]
params: {n: 300, side: 6, wall: 0.6*side + 0.2, smallest: 0.65}
world: {dt: 1/60, ticks: 300}
bodies:
  - {name: "h{k}", repeat: {k: n}, shape: {type: hull, file: boulder.obj}, orientation: random,
     position: [1.2*(k % side - (side - 1)/2), 0.7 + 1.2*floor(k/side^2), 1.2*(floor(k/side) % side - (side - 1)/2)]}
