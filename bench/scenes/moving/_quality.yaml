include: [../_overlap.yaml]
metrics:
  depth: contacts.max_depth
  deepest: {value: contacts.max_depth, over: max}
  ke: energy.kinetic
