<mujoco model="arm">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint range="-2.5 2.5" damping="1" armature="0.1"/>
    <geom type="capsule" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="link1" pos="0 0 0.1">
      <joint name="joint1" axis="0 0 1"/>
      <geom fromto="0 0 0.04 0 0 0.12" size="0.07" mass="4"/>
      <body name="link2" pos="0 0 0.16">
        <joint name="joint2" axis="0 1 0"/>
        <geom fromto="0 0 0.04 0 0 0.14" size="0.065" mass="4"/>
        <body name="link3" pos="0 0 0.18">
          <joint name="joint3" axis="0 0 1"/>
          <geom fromto="0 0 0.04 0 0 0.16" size="0.06" mass="3"/>
          <body name="link4" pos="0 0 0.2">
            <joint name="joint4" axis="0 1 0"/>
            <geom fromto="0 0 0.04 0 0 0.16" size="0.055" mass="3"/>
            <body name="link5" pos="0 0 0.2">
              <joint name="joint5" axis="0 0 1"/>
              <geom fromto="0 0 0.04 0 0 0.16" size="0.05" mass="2"/>
              <body name="link6" pos="0 0 0.2">
                <joint name="joint6" axis="0 1 0"/>
                <geom fromto="0 0 0.04 0 0 0.1" size="0.045" mass="1.5"/>
                <body name="link7" pos="0 0 0.14">
                  <joint name="joint7" axis="0 0 1"/>
                  <geom fromto="0 0 0.04 0 0 0.06" size="0.04" mass="0.6"/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="servo1" joint="joint1" kp="2000" kv="100" forcerange="-87 87"/>
    <position name="servo2" joint="joint2" kp="2000" kv="100" forcerange="-87 87"/>
    <position name="servo3" joint="joint3" kp="2000" kv="100" forcerange="-87 87"/>
    <position name="servo4" joint="joint4" kp="2000" kv="100" forcerange="-87 87"/>
    <position name="servo5" joint="joint5" kp="500" kv="20" forcerange="-20 20"/>
    <position name="servo6" joint="joint6" kp="500" kv="20" forcerange="-20 20"/>
    <position name="servo7" joint="joint7" kp="500" kv="20" forcerange="-20 20"/>
  </actuator>
</mujoco>
