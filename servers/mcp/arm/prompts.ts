import type { Device } from '../device.ts';

export const prompts: Device['prompts'] = {
  pick_place_template: {
    description: 'The standard pick and place.',
    arguments: [{ name: 'object_name', description: 'What to pick up, such as "red cup".', required: true }],
    text: ({ object_name = 'object' }) =>
      [
        `To pick up the ${object_name} and put it in place:`,
        '1. Call capture_frame_ref, then detect_objects, to find it and where it goes. If in doubt, look with get_frame and use locate.',
        '2. Call get_current_pose. After each move, poll get_task_status until it ends. Give frame_id with each move that aims by a frame.',
        '3. With the gripper open and pointing down (rpy [180, 0, yaw]), move 0.12 m above it, then straight down to 0.03 m below its top, and no lower than 0.025 m above the table.',
        '4. Call grasp, and check state.gripper.holding.',
        '5. Lift, move above the place, lower until the object is 0.003 m above it, call release, and rise.',
        '6. Move to the named pose home, take a new frame, and check the result.',
        'run_sequence does several of these with one approval.',
        'On stale_state, read the state or take a frame again. On operator_denied, follow the reason. On stopped, tell the user.',
      ].join('\n'),
  },
};
