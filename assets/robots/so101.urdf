<?xml version="1.0"?>
<!-- The second built-in arm: the published kinematics, joint names and ranges of an SO-101, with shapes of our own. -->
<!-- Each effort is the stall torque of an STS3215 servo at 7.4 V. -->
<robot name="interlock_so101">
  <material name="print"><color rgba="0.88 0.88 0.86 1"/></material>
  <material name="servo"><color rgba="0.1 0.105 0.12 1"/></material>
  <material name="steel"><color rgba="0.66 0.69 0.72 1"/></material>
  <material name="accent"><color rgba="0.42 0.53 0.62 1"/></material>
  <link name="base_link">
    <inertial><origin xyz="0.014 0 0.033"/><mass value="0.147"/><inertia ixx="0.000147" iyy="0.000147" izz="0.000147" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.0213 0 0.006"/><geometry><box size="0.0866 0.087 0.012"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0.0213 0 0.006"/><geometry><box size="0.0626 0.111 0.012"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.01 -0.0435 0.006"/><geometry><cylinder radius="0.012" length="0.012"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.01 -0.0435 0.01225"/><geometry><cylinder radius="0.0035" length="0.0025"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.01 0.0435 0.006"/><geometry><cylinder radius="0.012" length="0.012"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.01 0.0435 0.01225"/><geometry><cylinder radius="0.0035" length="0.0025"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.0526 -0.0435 0.006"/><geometry><cylinder radius="0.012" length="0.012"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0.0526 -0.0435 0.01225"/><geometry><cylinder radius="0.0035" length="0.0025"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.0526 0.0435 0.006"/><geometry><cylinder radius="0.012" length="0.012"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0.0526 0.0435 0.01225"/><geometry><cylinder radius="0.0035" length="0.0025"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0.0211 0 0.0075"/><geometry><box size="0.087 0.111 0.015"/></geometry></collision>
    <visual><origin xyz="-0.0042 0 0.024"/><geometry><box size="0.0364 0.0448 0.024"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.01075 0 0.0515"/><geometry><box size="0.0325 0.0448 0.031"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0.001 0 0.066"/><geometry><box size="0.046 0.0308 0.008"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0.0263 0 0.0435"/><geometry><box size="0.0454 0.0248 0.033"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.0388 0 0.044"/><geometry><cylinder radius="0.01" length="0.04"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0.02925 0 0.045"/><geometry><box size="0.0475 0.04 0.016"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.029 0 0.0475"/><geometry><box size="0.004 0.051 0.041"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="-0.0058 0 0.0425"/><geometry><box size="0.0504 0.0514 0.055"/></geometry></collision>
    <collision><origin xyz="0.0283 0.0014 0.044"/><geometry><box size="0.0494 0.0476 0.04"/></geometry></collision>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base_link"/><child link="shoulder_link"/>
    <origin xyz="0.0388353 -8.97657e-09 0.0624" rpy="3.14159 0 -3.14159"/><axis xyz="0 0 1"/>
    <limit lower="-1.91986" upper="1.91986" velocity="10" effort="1.9"/>
  </joint>
  <link name="shoulder_link">
    <inertial><origin xyz="-0.031 0 -0.025"/><mass value="0.1"/><inertia ixx="0.000100" iyy="0.000100" izz="0.000100" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0353 0 0.018"/><geometry><box size="0.0246 0.0394 0.056"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.015 0 -0.0053"/><geometry><box size="0.03 0.024 0.0074"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0053"/><geometry><cylinder radius="0.012" length="0.0074"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.015 0 0.0422"/><geometry><box size="0.03 0.024 0.0076"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 0.0422"/><geometry><cylinder radius="0.012" length="0.0076"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0089"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.0097"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.0323 0 -0.023"/><geometry><box size="0.0366 0.05 0.026"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.0304 0 -0.0417"/><geometry><box size="0.0248 0.033 0.0454"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="-0.0304 0 -0.0542" rpy="1.5708 0 0"/><geometry><cylinder radius="0.01" length="0.0366"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="-0.0333 0 0.0182"/><geometry><box size="0.0286 0.04 0.0564"/></geometry></collision>
    <collision><origin xyz="-0.004 0 -0.00575"/><geometry><box size="0.032 0.0394 0.0095"/></geometry></collision>
    <collision><origin xyz="-0.004 0 0.0417"/><geometry><box size="0.032 0.034 0.0094"/></geometry></collision>
    <collision><origin xyz="-0.03155 0.00115 -0.0242"/><geometry><box size="0.0381 0.0551 0.0284"/></geometry></collision>
    <collision><origin xyz="-0.0304 0 -0.0513"/><geometry><box size="0.0248 0.039 0.0266"/></geometry></collision>
  </link>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/>
    <origin xyz="-0.0303992 -0.0182778 -0.0542" rpy="-1.5708 -1.5708 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.74533" upper="1.74533" velocity="10" effort="1.9"/>
  </joint>
  <link name="upper_arm_link">
    <inertial><origin xyz="-0.09 -0.008 0.018"/><mass value="0.103"/><inertia ixx="0.000103" iyy="0.000103" izz="0.000103" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.035 0 -0.007"/><geometry><box size="0.07 0.024 0.01"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.007"/><geometry><cylinder radius="0.012" length="0.01"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.035 0 0.0434"/><geometry><box size="0.07 0.024 0.01"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 0.0434"/><geometry><cylinder radius="0.012" length="0.01"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0119"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.0127"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 0.0483"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 0.0491"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.079 0 0.0182"/><geometry><box size="0.042 0.0238 0.0504"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.115 0 0.01825"/><geometry><box size="0.03 0.024 0.0495"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.0795 0.01175 0.0182"/><geometry><box size="0.031 0.0015 0.0244"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="-0.1126 -0.0155 0.0182"/><geometry><box size="0.0248 0.0454 0.033"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="-0.11257 -0.028 0.01825"/><geometry><cylinder radius="0.01" length="0.0395"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="-0.036 0 0.01825"/><geometry><box size="0.072 0.024 0.0635"/></geometry></collision>
    <collision><origin xyz="0 0 0.01825"/><geometry><cylinder radius="0.012" length="0.0635"/></geometry></collision>
    <collision><origin xyz="-0.1011 0 0.018"/><geometry><box size="0.0582 0.025 0.056"/></geometry></collision>
    <collision><origin xyz="-0.1126 -0.0251 0.0183"/><geometry><box size="0.0248 0.0262 0.0396"/></geometry></collision>
  </link>
  <joint name="elbow_flex" type="revolute">
    <parent link="upper_arm_link"/><child link="lower_arm_link"/>
    <origin xyz="-0.11257 -0.028 0" rpy="0 0 1.5708"/><axis xyz="0 0 1"/>
    <limit lower="-1.69" upper="1.69" velocity="10" effort="1.9"/>
  </joint>
  <link name="lower_arm_link">
    <inertial><origin xyz="-0.098 0.003 0.018"/><mass value="0.104"/><inertia ixx="0.000104" iyy="0.000104" izz="0.000104" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.028 0 -0.0065"/><geometry><box size="0.056 0.024 0.009"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0065"/><geometry><cylinder radius="0.012" length="0.009"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.028 0 0.0427"/><geometry><box size="0.056 0.024 0.0086"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 0.0427"/><geometry><cylinder radius="0.012" length="0.0086"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0109"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.0117"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 0.0469"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 0.0477"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.068 0 0.0182"/><geometry><box size="0.048 0.0238 0.0484"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.10475 0.00345 0.018"/><geometry><box size="0.0275 0.0369 0.0524"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.068 -0.01175 0.0182"/><geometry><box size="0.036 0.0015 0.0244"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="-0.12255 0.0052 0.0182"/><geometry><box size="0.0451 0.0248 0.033"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="-0.1349 0.0052 0.0182"/><geometry><cylinder radius="0.01" length="0.0384"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="-0.0455 -0.00025 0.018"/><geometry><box size="0.091 0.0245 0.0608"/></geometry></collision>
    <collision><origin xyz="0 0 0.018"/><geometry><cylinder radius="0.012" length="0.0608"/></geometry></collision>
    <collision><origin xyz="-0.105 0.0035 0.02"/><geometry><box size="0.028 0.037 0.0564"/></geometry></collision>
    <collision><origin xyz="-0.13205 0.0052 0.01825"/><geometry><box size="0.0261 0.0248 0.0395"/></geometry></collision>
  </link>
  <joint name="wrist_flex" type="revolute">
    <parent link="lower_arm_link"/><child link="wrist_link"/>
    <origin xyz="-0.1349 0.0052 0" rpy="0 0 -1.5708"/><axis xyz="0 0 1"/>
    <limit lower="-1.65806" upper="1.65806" velocity="10" effort="1.9"/>
  </joint>
  <link name="wrist_link">
    <inertial><origin xyz="0 -0.039 0.028"/><mass value="0.079"/><inertia ixx="0.000079" iyy="0.000079" izz="0.000079" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.012 -0.0047"/><geometry><box size="0.024 0.024 0.0066"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0047"/><geometry><cylinder radius="0.012" length="0.0066"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 -0.012 0.0414"/><geometry><box size="0.024 0.024 0.0072"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 0.0414"/><geometry><cylinder radius="0.012" length="0.0072"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0079"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.0087"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 0.0449"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 0.0457"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 -0.0285 0.0224"/><geometry><box size="0.0308 0.015 0.0612"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 -0.044 0.034"/><geometry><box size="0.031 0.016 0.02"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 -0.042 0.0306"/><geometry><box size="0.0248 0.032 0.0454"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0 -0.05925 0.0181" rpy="1.5708 0 0"/><geometry><cylinder radius="0.01" length="0.0045"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="0 -0.0105 0.0203"/><geometry><box size="0.024 0.021 0.0594"/></geometry></collision>
    <collision><origin xyz="0 0 0.0185"/><geometry><cylinder radius="0.012" length="0.0558"/></geometry></collision>
    <collision><origin xyz="-0.0022 -0.0335 0.02215"/><geometry><box size="0.0356 0.025 0.0623"/></geometry></collision>
    <collision><origin xyz="0 -0.05575 0.02865"/><geometry><box size="0.0312 0.0195 0.0493"/></geometry></collision>
  </link>
  <joint name="wrist_roll" type="revolute">
    <parent link="wrist_link"/><child link="gripper_link"/>
    <origin xyz="0 -0.0611 0.0181" rpy="1.5708 0.0486795 3.14159"/><axis xyz="0 0 1"/>
    <limit lower="-2.74385" upper="2.84121" velocity="10" effort="1.9"/>
  </joint>
  <link name="gripper_link">
    <inertial><origin xyz="0 0 -0.025"/><mass value="0.087"/><inertia ixx="0.000087" iyy="0.000087" izz="0.000087" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.00175"/><geometry><cylinder radius="0.012" length="0.0045"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.003 0 -0.0065"/><geometry><box size="0.064 0.047 0.007"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.0161 0 -0.022"/><geometry><box size="0.0382 0.048 0.024"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.0251 0 -0.0385"/><geometry><box size="0.0202 0.03 0.009"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0.0077 0 -0.0234"/><geometry><box size="0.0454 0.033 0.0248"/></geometry><material name="servo"/></visual>
    <visual><origin xyz="0.0202 0 -0.0234" rpy="1.5708 0 0"/><geometry><cylinder radius="0.01" length="0.0372"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="-0.0024 -0.002 -0.0045"/><geometry><box size="0.0656 0.052 0.011"/></geometry></collision>
    <collision><origin xyz="-0.0106 0 -0.023"/><geometry><box size="0.0492 0.048 0.026"/></geometry></collision>
    <collision><origin xyz="0.0222 0.0005 -0.0229"/><geometry><box size="0.0164 0.0396 0.0258"/></geometry></collision>
    <collision><origin xyz="-0.0251 0 -0.0395"/><geometry><box size="0.0202 0.036 0.007"/></geometry></collision>
    <visual><origin xyz="-0.02566 0 -0.0514" rpy="0 1.2138 0"/><geometry><box size="0.02241 0.022 0.012"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.02566 0 -0.0514" rpy="0 1.2138 0"/><geometry><box size="0.02241 0.022 0.012"/></geometry></collision>
    <visual><origin xyz="-0.02026 0 -0.0716" rpy="0 1.2138 0"/><geometry><box size="0.01921 0.0172 0.008"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.02026 0 -0.0716" rpy="0 1.2138 0"/><geometry><box size="0.01921 0.0172 0.008"/></geometry></collision>
    <visual><origin xyz="-0.01607 0 -0.08713" rpy="0 1.2138 0"/><geometry><box size="0.01281 0.014 0.005"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.01607 0 -0.08713" rpy="0 1.2138 0"/><geometry><box size="0.01281 0.014 0.005"/></geometry></collision>
    <visual><origin xyz="-0.0127 0 -0.09817" rpy="0 1.2138 0"/><geometry><box size="0.01025 0.01 0.0036"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.0127 0 -0.09817" rpy="0 1.2138 0"/><geometry><box size="0.01025 0.01 0.0036"/></geometry></collision>
    <visual><origin xyz="-0.01965 0 -0.054"/><geometry><box size="0.0127 0.0218 0.024"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.01965 0 -0.054"/><geometry><box size="0.0127 0.0218 0.024"/></geometry></collision>
    <visual><origin xyz="-0.0158 0 -0.076"/><geometry><box size="0.0084 0.017 0.02"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.0158 0 -0.076"/><geometry><box size="0.0084 0.017 0.02"/></geometry></collision>
    <visual><origin xyz="-0.01245 0 -0.0905"/><geometry><box size="0.0051 0.0138 0.009"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.01245 0 -0.0905"/><geometry><box size="0.0051 0.0138 0.009"/></geometry></collision>
    <visual><origin xyz="-0.01015 0 -0.0997"/><geometry><box size="0.0045 0.0102 0.0094"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="-0.01015 0 -0.0997"/><geometry><box size="0.0045 0.0102 0.0094"/></geometry></collision>
  </link>
  <joint name="gripper_frame_joint" type="fixed">
    <parent link="gripper_link"/><child link="gripper_frame_link"/>
    <origin xyz="-0.0079 -0.000218121 -0.0981274" rpy="0 3.14159 0"/>
  </joint>
  <link name="gripper_frame_link"/>
  <joint name="gripper" type="revolute">
    <parent link="gripper_link"/><child link="moving_jaw_link"/>
    <origin xyz="0.0202 0.0188 -0.0234" rpy="1.5708 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.174533" upper="1.74533" velocity="10" effort="1.9"/>
  </joint>
  <link name="moving_jaw_link">
    <inertial><origin xyz="-0.002 -0.03 0.019"/><mass value="0.012"/><inertia ixx="0.000012" iyy="0.000012" izz="0.000012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.0075 -0.002"/><geometry><box size="0.02 0.015 0.004"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.002"/><geometry><cylinder radius="0.01" length="0.004"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 -0.0075 0.0398"/><geometry><box size="0.02 0.015 0.004"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 0.0398"/><geometry><cylinder radius="0.01" length="0.004"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 -0.0039"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.0047"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 0.0417"/><geometry><cylinder radius="0.0085" length="0.0018"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 0.0425"/><geometry><cylinder radius="0.0026" length="0.0014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.0005 -0.018 0.0189"/><geometry><box size="0.019 0.008 0.0456"/></geometry><material name="print"/></visual>
    <collision><origin xyz="0 -0.011 0.0189"/><geometry><box size="0.02 0.022 0.0486"/></geometry></collision>
    <collision><origin xyz="0 0 0.0189"/><geometry><cylinder radius="0.01" length="0.0486"/></geometry></collision>
    <visual><origin xyz="0.00133 -0.04002 0.0189" rpy="0 0 1.4631"/><geometry><box size="0.03722 0.009 0.019"/></geometry><material name="print"/></visual>
    <collision><origin xyz="0.00133 -0.04002 0.0189" rpy="0 0 1.4631"/><geometry><box size="0.03722 0.009 0.019"/></geometry></collision>
    <visual><origin xyz="-0.00415 -0.0415 0.0189"/><geometry><box size="0.0083 0.039 0.0188"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.00415 -0.0415 0.0189"/><geometry><box size="0.0083 0.039 0.0188"/></geometry></collision>
    <visual><origin xyz="-0.00238 -0.06466 0.0189" rpy="0 0 1.1071"/><geometry><box size="0.01565 0.006 0.014"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.00238 -0.06466 0.0189" rpy="0 0 1.1071"/><geometry><box size="0.01565 0.006 0.014"/></geometry></collision>
    <visual><origin xyz="-0.0069 -0.067 0.0189"/><geometry><box size="0.0068 0.012 0.0138"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.0069 -0.067 0.0189"/><geometry><box size="0.0068 0.012 0.0138"/></geometry></collision>
    <visual><origin xyz="-0.00713 -0.07635 0.0189" rpy="0 0 1.1025"/><geometry><box size="0.00953 0.004 0.01"/></geometry><material name="print"/></visual>
    <collision><origin xyz="-0.00713 -0.07635 0.0189" rpy="0 0 1.1025"/><geometry><box size="0.00953 0.004 0.01"/></geometry></collision>
    <visual><origin xyz="-0.00995 -0.0775 0.0189"/><geometry><box size="0.0047 0.009 0.0102"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="-0.00995 -0.0775 0.0189"/><geometry><box size="0.0047 0.009 0.0102"/></geometry></collision>
  </link>
</robot>
