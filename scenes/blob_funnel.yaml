description: Blobs squeeze through a funnel that is narrower than they are, and keep their areas
world: {dimensions: 2, duration: 4}
bodies:
  - {name: floor, shape: {type: plane}}
  - name: "wall_{i}"
    repeat: {i: 2}
    type: static
    friction: 0
    shape:
      type: polygon
      points: [[0.22*(2*i - 1), 1.2], [0.32*(2*i - 1), 1.2], [1.3*(2*i - 1), 3], [1.2*(2*i - 1), 3]]
soft_bodies:
  - name: "blob_{i}"
    repeat: {i: 5}
    mesh: {type: ring, radius: 0.25, segments: 20}
    position: [0.15*sin(2*i), 2.2 + 0.7*i]
    mass: 1
    stiffness: 60
    damping: 0.5
    friction: 0.02
    preserve_volume: true
expect:
  - {value: abs(blob_0.volume/initial(blob_0.volume) - 1), over: max, below: 0.01}
  - {value: blob_0.position.y, below: 0.5}
  - {findings: none}
