import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { awaitTask, call as callTool, named } from './calls.ts';
import { whyFailed } from './wording.ts';

const POINTING_DOWN = [180, 0, -90];
const TRAVEL_HEIGHT = 0.22;
const GRIP_BELOW_RIM = 0.03;
/** The tray's floor, and a little air. */
const SET_DOWN_HEIGHT = 0.007;
/** How closely a height is searched for. */
const STEP = 0.002;

interface State {
  simulated: boolean;
  joints: number[];
  pose: { position: [number, number, number] };
  gripper: { width: number; holding: boolean };
}

interface Detection {
  label: string;
  position: [number, number, number];
  top: number;
}

/** Puts the red cup in the tray, knowing only what the tools tell it. */
export async function runDemo(client: Client, report: (message: string) => void): Promise<string> {
  const { tools } = await client.listTools();
  const nameOf = (tool: string) => {
    const found = named(tools, tool);
    if (!found) throw new Error('The demo needs all of the built-in arm and camera. Tools shows what is on offer.');
    return found.name;
  };
  let step = 'Starting';
  const begin = (doing: string) => {
    step = doing;
    report(doing);
  };
  const failure = (result: CallToolResult) => new Error(`${whyFailed(result)} It had got to: ${step.toLowerCase()}.`);
  const unwrap = <Result>(result: CallToolResult) => {
    if (result.isError) throw failure(result);
    return result.structuredContent as Result;
  };
  const call = async <Result>(tool: string, args?: Record<string, unknown>) =>
    unwrap<Result>(await callTool(client, nameOf(tool), args));
  const act = async (doing: string, tool: string, args?: Record<string, unknown>): Promise<State> => {
    begin(doing);
    await call('get_current_pose');
    const { task_id } = await call<{ task_id: string }>(tool, args);
    const ending = await awaitTask(client, nameOf('get_task_status'), task_id);
    const { status, state } = unwrap<{ status: string; state: State }>(ending);
    if (status !== 'succeeded') throw failure(ending);
    return state;
  };
  const goTo = (doing: string, [x, y]: number[], z: number, frame_id?: string) =>
    act(doing, 'move_to_cartesian_pose', {
      position: [x, y, Number(z.toFixed(4))],
      rpy: POINTING_DOWN,
      ...(frame_id && { frame_id }),
    });
  const goHome = () => act('Going home', 'move_to_named_pose', { name: 'home' });
  const look = async () => {
    begin('Looking at the table');
    const { frame_id } = await call<{ frame_id: string }>('capture_frame_ref');
    const { objects } = await call<{ objects: Detection[] }>('detect_objects', { frame_id });
    const find = (ending: string) => {
      const found = objects.find(({ label }) => label.endsWith(ending));
      if (!found) throw new Error(`The camera sees no ${ending}.`);
      return found;
    };
    return { frame_id, objects, find };
  };
  const pickUp = async ({ position, top }: Detection, frame_id: string) => {
    const gripHeight = top - GRIP_BELOW_RIM;
    await goTo('Moving above the cup', position, TRAVEL_HEIGHT, frame_id);
    await goTo('Reaching down to the cup', position, gripHeight, frame_id);
    if (!(await act('Gripping the cup', 'grasp')).gripper.holding) throw new Error('The gripper missed the cup.');
    await goTo('Lifting the cup', position, TRAVEL_HEIGHT);
    return gripHeight;
  };
  /** How low the tool can go from above a place, found by dry runs. */
  const lowestAt = async ([x, y]: number[]) => {
    let [blocked, clear] = [0, TRAVEL_HEIGHT];
    while (clear - blocked > STEP) {
      const z = (blocked + clear) / 2;
      const { feasible } = await call<{ feasible: boolean }>('check_move', { position: [x, y, z], rpy: POINTING_DOWN });
      [blocked, clear] = feasible ? [blocked, z] : [z, clear];
    }
    return clear + STEP;
  };

  // An earlier run may have been cut short anywhere.
  const { pose, gripper, simulated } = await call<State>('get_current_pose');
  if (!simulated) throw new Error('The demo drives only the simulated cell.');
  if (!gripper.holding && gripper.width < 0.08) await act('Opening the gripper', 'release');
  if (pose.position[2] < TRAVEL_HEIGHT - 0.01) await goTo('Rising clear', pose.position, TRAVEL_HEIGHT);
  const { contents } = await client.readResource({ uri: 'status://arm/cell' });
  const { home } = JSON.parse((contents[0] as { text: string }).text).poses;
  const { joints } = await call<State>('get_current_pose');
  if (joints.some((angle, joint) => Math.abs(angle - home[joint]) > 1)) await goHome();

  const { frame_id, objects, find } = await look();
  if (gripper.holding && objects.some(({ label, top }) => label === 'red cup' && top < TRAVEL_HEIGHT / 2))
    throw new Error('The gripper holds something other than the red cup. Set that down first.');
  const cup = gripper.holding ? undefined : find('red cup');
  const tray = find('tray');
  const gripHeight = cup && (await pickUp(cup, frame_id));
  await goTo('Carrying it to the tray', tray.position, TRAVEL_HEIGHT);
  await goTo(
    'Setting it down',
    tray.position,
    gripHeight ? gripHeight + SET_DOWN_HEIGHT : await lowestAt(tray.position),
  );
  await act('Letting go', 'release');
  await goTo('Rising clear', tray.position, TRAVEL_HEIGHT);
  await goHome();

  const [x, y] = (await look()).find('red cup').position;
  if (Math.hypot(x - tray.position[0], y - tray.position[1]) > 0.05)
    throw new Error('The cup did not end up in the tray.');
  return 'The red cup is in the tray.';
}
