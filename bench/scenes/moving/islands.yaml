description: 200 separate heaps of five boxes topple on a plane
include: [_quality.yaml]
params: {n: 200, smallest: 0.5}
world: {dt: 1/60, ticks: 120}
bodies:
  - {name: ground, shape: {type: plane}}
  - {name: "c{p}_{k}", repeat: [{p: n}, {k: 5}], shape: {type: box, size: [0.5, 0.5, 0.5]}, orientation: random,
     position: [8*(p % 15 - 7), 0.5 + 0.9*k, 8*(floor(p/15) - 7)]}
