description: 500 cylinders fall into a bin
include: [_quality.yaml, _bin.yaml]
params: {n: 500, side: 8, wall: 0.6*side + 0.2, smallest: 0.7}
world: {dt: 1/60, ticks: 300}
bodies:
  - {name: "c{k}", repeat: {k: n}, shape: {type: cylinder, radius: 0.35, height: 0.8}, orientation: random,
     position: [1.2*(k % side - (side - 1)/2), 0.7 + 1.2*floor(k/side^2), 1.2*(floor(k/side) % side - (side - 1)/2)]}
