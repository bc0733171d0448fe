import type { Owner } from '../../control/plan-store.ts';
import type { Station } from '../../control/station.ts';
import type { Device } from '../device.ts';
import { deviceServer } from '../device-server.ts';
import { armTools, loaded, readState, type Visit } from './tools.ts';

const INSTRUCTIONS = `Begin with describe_cell for the limits and layout, get_current_pose for the arm, and the camera's look for the objects.
Units are metres, degrees, seconds and newtons, in the frame of base_link, with z up.
A motion returns { task_id } as it starts: call get_task_status with wait: 45 for its end. One runs at a time.
A person may have to approve each call that moves, so put a whole task in one run_sequence: pick and place take the ids from look, and move_to goes around obstacles.
A motion is refused if anything has moved since the last state and frame that you were given. state_seq and frame_id name others.
A refusal starts with a code and says what to try instead.`;

/** One client's view of the shared arm. */
export function armServer(station: Station, sight: Visit['sight'] = {}, owner: Owner = {}) {
  const visit: Visit = { owner, sight };
  let tools = armTools(station, visit);
  const revised = () => {
    tools = armTools(station, visit);
    server.sendToolListChanged().catch(() => {});
  };
  station.onrevised.add(revised);

  const resources = {
    'status://arm/current': {
      name: 'arm state',
      description: 'The same as get_current_pose. It can be subscribed to.',
      read: () => readState(station, visit),
      watch: (changed: () => void) => loaded(station).then(({ cell, watchState }) => watchState(cell, changed)),
    },
    'status://arm/cell': {
      name: 'limits and layout',
      description: 'The same as describe_cell.',
      read: () => loaded(station).then(({ cell, describeCell }) => describeCell(cell)),
    },
  };
  const closed = () => {
    station.onrevised.delete(revised);
    // A cell that was never asked for a preview is not loaded for this.
    if (!visit.hasOffers) return;
    station.cell().then(
      (cell) => cell.release(owner),
      () => {},
    );
  };
  const server = deviceServer(
    { name: 'interlock-arm', instructions: INSTRUCTIONS, tools: () => tools, resources, prompts, closed },
    station.options.alone,
  );
  return server;
}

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
