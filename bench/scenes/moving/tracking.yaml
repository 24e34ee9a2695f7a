description: The servos of a 7-link arm, imported from MJCF, track a path
include:
  - _joints.yaml
  - file: tracking.xml
    controls:
      servo1: 0.7*(1 - cos(1.5*t))
      servo2: 0.4*(1 - cos(1.7*t))
      servo3: 0.7*(1 - cos(1.9*t))
      servo4: 0.4*(1 - cos(2.1*t))
      servo5: 0.7*(1 - cos(2.3*t))
      servo6: 0.4*(1 - cos(2.5*t))
      servo7: 0.7*(1 - cos(2.7*t))
params: {smallest: 0.08}
world: {duration: 8}
metrics:
  tipx: {value: link7.position.x}
  tipz: {value: link7.position.z}
