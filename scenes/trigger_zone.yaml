description: A falling ball trips a wire, which switches on a zone that brakes it

params:
  height: 10.1   # m: the ball's underside starts 5 m above the wire
  rate: 5        # 1/s: how hard the zone brakes

world: {gravity: [0, -10, 0], dt: 0.001, duration: 4}

bodies:
  - {name: floor, shape: {type: plane}}
  - {name: ball, shape: {type: sphere, radius: 0.1}, mass: 2, position: [0, height, 0]}

sensors:
  # It only watches. The ball's enter and exit are rows of /events in the result.
  - {name: wire, shape: {type: box, size: [2, 0.002, 2]}, position: [0, 4.999, 0]}
  # It is off until the wire is tripped. In it the ball has no weight, and slows as in treacle.
  - name: brake
    enabled: false
    shape: {type: cylinder, radius: 1, height: 5}
    position: [0, 2.5, 0]
    gravity_free: true
    force: [0, -rate * it.mass * it.velocity.y, 0]

rays:
  # It rides on the ball, which it ignores, and measures the height of its centre.
  - {name: altimeter, body: ball, direction: [0, -1, 0], length: 50}

events:
  - {name: tripped, when: wire.count > 0, enable: brake}

expect:
  # A fall of 5 m takes 1 s, and ends at 10 m/s.
  - {value: t, when: wire.count > 0, equals: 1, within: 0.002}
  # The ball then coasts 10 / rate = 2 m, and hangs there.
  - {value: altimeter.distance, equals: 5.1 - 10 / rate, within: 0.02}
  - {value: brake.count, equals: 1, within: 0}
  # The zone has taken all that gravity gave.
  - {value: work(brake) + work(gravity), equals: 0, within: 0.01}
  - {findings: none}
