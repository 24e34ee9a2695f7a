description: Boxes that land on each other end every tick with overlaps well below an impact's allowance
params: {width: 0.5}
world: {dt: 1/60, ticks: 90}
bodies:
  - {name: ground, shape: plane}
  - {name: "box_{k}", repeat: {k: 64}, shape: {type: box, size: [width, width, width]}, orientation: random,
     position: [0.9*(k % 4), 0.5 + 0.9*floor(k/16), 0.9*(floor(k/4) % 4)]}
expect:
  - {value: contacts.max_depth, over: max, below: 0.003*width}
  - {value: contacts.max_depth, below: 0.002*width}
