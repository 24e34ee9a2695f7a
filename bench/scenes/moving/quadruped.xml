<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint axis="0 1 0" range="-1 1" damping="0.5" armature="0.01"/>
    <geom friction="0.8"/>
    <position kp="80" kv="1" forcerange="-35 35"/>
    <default class="roll"><joint axis="1 0 0" range="-0.7 0.7"/></default>
    <default class="hip"><geom type="sphere" size="0.04" mass="0.7" contype="0" conaffinity="0"/></default>
    <default class="thigh"><geom type="capsule" fromto="0 0 0 0 0 -0.2" size="0.022" mass="1"/></default>
    <default class="calf"><geom type="capsule" fromto="0 0 0 0 0 -0.18" size="0.015" mass="0.15"/></default>
    <default class="foot"><geom type="sphere" pos="0 0 -0.2" size="0.025" mass="0.06"/></default>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body name="trunk" pos="0 0 0.34">
      <freejoint/>
      <geom type="box" size="0.2 0.07 0.05" mass="6"/>
      <body name="front_left_hip" pos="0.2 0.11 0">
        <joint name="front_left_roll" class="roll"/>
        <geom class="hip"/>
        <body name="front_left_thigh" pos="0 0.05 0" euler="0 0.7 0">
          <joint name="front_left_pitch"/>
          <geom class="thigh"/>
          <body name="front_left_calf" pos="0 0 -0.2" euler="0 -1.4 0">
            <joint name="front_left_knee"/>
            <geom class="calf"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.2 -0.11 0">
        <joint name="front_right_roll" class="roll"/>
        <geom class="hip"/>
        <body name="front_right_thigh" pos="0 -0.05 0" euler="0 0.7 0">
          <joint name="front_right_pitch"/>
          <geom class="thigh"/>
          <body name="front_right_calf" pos="0 0 -0.2" euler="0 -1.4 0">
            <joint name="front_right_knee"/>
            <geom class="calf"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="hind_left_hip" pos="-0.2 0.11 0">
        <joint name="hind_left_roll" class="roll"/>
        <geom class="hip"/>
        <body name="hind_left_thigh" pos="0 0.05 0" euler="0 0.7 0">
          <joint name="hind_left_pitch"/>
          <geom class="thigh"/>
          <body name="hind_left_calf" pos="0 0 -0.2" euler="0 -1.4 0">
            <joint name="hind_left_knee"/>
            <geom class="calf"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
      <body name="hind_right_hip" pos="-0.2 -0.11 0">
        <joint name="hind_right_roll" class="roll"/>
        <geom class="hip"/>
        <body name="hind_right_thigh" pos="0 -0.05 0" euler="0 0.7 0">
          <joint name="hind_right_pitch"/>
          <geom class="thigh"/>
          <body name="hind_right_calf" pos="0 0 -0.2" euler="0 -1.4 0">
            <joint name="hind_right_knee"/>
            <geom class="calf"/>
            <geom class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="front_left_roll"/>
    <position joint="front_left_pitch"/>
    <position joint="front_left_knee"/>
    <position joint="front_right_roll"/>
    <position joint="front_right_pitch"/>
    <position joint="front_right_knee"/>
    <position joint="hind_left_roll"/>
    <position joint="hind_left_pitch"/>
    <position joint="hind_left_knee"/>
    <position joint="hind_right_roll"/>
    <position joint="hind_right_pitch"/>
    <position joint="hind_right_knee"/>
  </actuator>
</mujoco>
