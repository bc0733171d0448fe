import type { Device } from '../device.ts';

export const prompts: Device['prompts'] = {
  pick_place_template: {
    description: 'The standard pick and place.',
    arguments: [{ name: 'object_name', description: 'What to pick up, such as "red cup".', required: true }],
    text: ({ object_name = 'object' }) =>
      [
        `To pick up the ${object_name} and put it in place:`,
        '1. Call look, and get_current_pose. Find its id, and that of where it goes. If the arm hides something, move_to the named pose home and look again.',
        '2. Call run_sequence with the steps pick { object }, place { on } and move_to { name: "home" }. More objects go in the same sequence, and take the same one approval.',
        '3. Call get_task_status with wait: 45 until it has ended.',
        '4. Call look, and check the result.',
        'A refusal says what to try instead. On operator_denied, follow the reason. On stopped, tell the user.',
      ].join('\n'),
  },
};
