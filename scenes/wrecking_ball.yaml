# ohaosim run scenes/wrecking_ball.yaml
# ohaosim plot wrecking_ball.h5 --fps 25 --colour it.speed -o wrecking_ball.gif
description: A steel ball on a rod swings through a wall of bricks

params: {arm: 1.3, lift: 70*deg, pivot: 1.62}

world: {duration: 2.2, dt: 1/200}

bodies:
  - {name: floor, material: wood, shape: {type: plane}}
  - name: ball
    mass: 12
    shape: {type: sphere, radius: 0.16}
    position: [-arm*sin(lift), pivot - arm*cos(lift), 0]
  - name: "brick_{row}_{i}"
    tags: [bricks]
    repeat: [{row: 6}, {i: 6 - row}]
    mass: 1
    material: wood
    shape: {type: box, size: [0.12, 0.12, 0.22]}
    position: [0.25, 0.06 + 0.12*row, 0.23*(i - (5 - row)/2)]

joints:
  - {name: rod, type: distance, a: ball, point_b: [0, pivot, 0]}

metrics:
  moved: {value: "count_of(bricks, abs(it.position.x - 0.25) > 0.1)"}

expect:
  - {value: "count_of(bricks, abs(it.position.x - 0.25) > 0.1)", above: 5}
  - {findings: none}
