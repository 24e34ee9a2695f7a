description: Planks tied to two ropes carry a crate
params: {planks: 7, span: 4}
world: {duration: 3}
soft_bodies:
  - name: "rope_{side}"
    repeat: {side: 2}
    mesh: {type: rope, from: [-span/2, 0, side - 0.5], to: [span/2, 0, side - 0.5], segments: 2*planks + 1}
    stiffness: 200000
    damping: 200
    mass: 2
    pin: [0, 2*planks + 1]
bodies:
  - name: "plank_{i}"
    repeat: {i: planks}
    tags: [planks]
    material: wood
    restitution: 0
    shape: {type: box, size: [0.45, 0.03, 0.9]}
    position: [span*((2*i + 1.5)/(2*planks + 1) - 0.5), 0, 0]
  - {name: crate, mass: 40, shape: {type: box, size: [0.4, 0.4, 0.4]}, position: [0, 0.4, 0]}
joints:
  # Each plank is lashed to two particles of each rope.
  - name: lashings
    repeat: [{i: planks}, {side: 2}, {end: 2}]
    type: ball
    a: "rope_{side}[{2*i + 1 + end}]"
    b: "plank_{i}"
    anchor: [span*((2*i + 1 + end)/(2*planks + 1) - 0.5), 0, side - 0.5]
forces:
  - {type: drag, linear: 40, targets: [planks]}
metrics:
  sag: {value: -plank_3.position.y}
expect:
  # What the drag and the motion do not take of the weight, the pins carry.
  - {value: "-(impulse(pins).y + impulse(drag).y - momentum.y)/impulse(gravity).y", equals: 1, within: 1.0e-9}
  - {value: crate.position.y - plank_3.position.y, equals: 0.215, within: 0.002}
  - {findings: none}
