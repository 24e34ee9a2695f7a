description: A cloth falls on a sphere, and hangs from it in folds
world: {duration: 2}
bodies:
  - {name: floor, shape: {type: plane}}
  - {name: globe, type: static, shape: {type: sphere, radius: 0.3}, position: [0, 0.7, 0]}
soft_bodies:
  - name: cloth
    mesh: {type: cloth, size: [1.4, 1.4], resolution: [19, 19]}
    position: [0, 1.1, 0]
    mass: 0.3
    stiffness: 40 # N/m, for each spring
    damping: 0.02
    particle_radius: 0.01
    # self_collision: true keeps the folds apart, at several times the cost.
forces:
  - {type: drag, linear: 0.5}
expect:
  # The middle lies on the top of the globe, give or take a wrinkle. The hem hangs below it.
  - {value: "cloth[180].position.y", equals: 1.01, within: 0.01}
  - {value: cloth.lowest, below: 0.7}
  - {findings: none}
