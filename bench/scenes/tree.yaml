# Plummer's density, (1 + r^2)^(-5/2), is Student's t in three dimensions with two degrees of
# freedom: three normal draws over the root of one chi-squared, which is taken here by quantile.
description: Equal masses at rest in a Plummer sphere of unit scale, by the tree
params: {n: 100000}
world: {gravity: [0, 0, 0], dt: 0.001, ticks: 5}
bodies:
  - name: "star_{i}"
    repeat: {i: n}
    mass: 1/n
    position:
      - normal(0, 1) / sqrt(-2 * log((i + 0.5) / n))
      - normal(0, 1) / sqrt(-2 * log((i + 0.5) / n))
      - normal(0, 1) / sqrt(-2 * log((i + 0.5) / n))
forces:
  - {type: mutual_gravity, G: 1, softening: 0.01, method: tree}
