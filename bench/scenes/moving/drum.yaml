description: n boxes tumble in a turning drum of twelve staves and four lifters
include: [_quality.yaml]
params: {n: 150, spin: 1, smallest: 0.4}
world: {dt: 1/60, ticks: 300}
bodies:
  - name: drum
    type: kinematic
    angular_velocity: [0, 0, spin]
    shapes:
      - {type: box, repeat: {i: 12}, size: [1.9, 0.4, 4.8], position: [3.2*sin(i*pi/6), -3.2*cos(i*pi/6), 0], orientation: {axis: [0, 0, 1], angle: i*pi/6}}
      - {type: box, repeat: {i: 4}, size: [0.4, 0.6, 4], position: [2.75*sin(i*pi/2), -2.75*cos(i*pi/2), 0], orientation: {axis: [0, 0, 1], angle: i*pi/2}}
      - {type: box, repeat: {i: 2}, size: [7, 7, 0.4], position: [0, 0, 4.4*i - 2.2]}
  - {name: "c{k}", repeat: {k: n}, shape: {type: box, size: [0.4, 0.4, 0.4]}, orientation: random,
     position: [0.7*(k % 5 - 2), 0.7*floor(k/25) - 1.75, 0.7*(floor(k/5) % 5 - 2)]}
