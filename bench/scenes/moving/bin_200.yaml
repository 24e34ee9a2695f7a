description: 200 boxes tumble into the same bin, the last from 20 m
include: [bin.yaml]
params: {n: 200}
