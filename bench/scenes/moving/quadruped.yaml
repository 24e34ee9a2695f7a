description: A quadruped with twelve servos, imported from MJCF, drops 9 mm and stands
include: [_joints.yaml, quadruped.xml]
params: {smallest: 0.03}
world: {duration: 4}
metrics:
  height: {value: trunk.position.z}
