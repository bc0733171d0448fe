import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { awaitTask, call as callTool, named, textOf } from './calls.ts';
import { whyFailed } from './wording.ts';

const CUP = 'red cup';
const GO_HOME = { tool: 'move_to', arguments: { name: 'home' } };

interface State {
  simulated: boolean;
  gripper: { holding: boolean };
}

interface Seen {
  id: string;
  label: string;
  position: [number, number, number];
  size: [number, number, number];
  partial?: boolean;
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
    // A result with a picture has its data in the text.
    return (result.structuredContent ?? JSON.parse(textOf(result))) as Result;
  };
  const call = async <Result>(tool: string, args?: Record<string, unknown>) =>
    unwrap<Result>(await callTool(client, nameOf(tool), args));
  const act = async (asking: string, doing: string, steps: object[]) => {
    begin(asking);
    const { task_id } = await call<{ task_id: string }>('run_sequence', { steps });
    begin(doing);
    const ending = await awaitTask(client, nameOf('get_task_status'), task_id);
    if (unwrap<{ status: string }>(ending).status !== 'succeeded') throw failure(ending);
  };
  const look = async () => {
    begin('Looking at the table');
    const { objects } = await call<{ objects: Seen[] }>('look');
    const find = (ending: string) =>
      objects
        .filter(({ label }) => label.endsWith(ending))
        .sort((a, b) => Number(a.partial ?? 0) - Number(b.partial ?? 0))[0];
    return { cup: find(CUP), tray: find('tray') };
  };

  const { simulated, gripper } = await call<State>('get_current_pose');
  if (!simulated) throw new Error('The demo drives only the simulated cell.');
  // An earlier run may have been cut short anywhere, with the arm in the camera's way.
  let { cup, tray } = await look();
  if (!tray || tray.partial || (!gripper.holding && (!cup || cup.partial))) {
    const { summary = '' } = await call<{ summary?: string }>('check_move', { steps: [GO_HOME] });
    if (!summary.startsWith('Move the tool 0 mm'))
      await act('Asking to get out of the way', 'Getting out of the way', [GO_HOME]);
    ({ cup, tray } = await look());
  }
  if (!tray || !(cup || gripper.holding)) throw new Error(`The camera sees no ${tray ? CUP : 'tray'}.`);
  const place = { tool: 'place', arguments: { on: tray.id } };
  if (gripper.holding) {
    const { summary = CUP } = await call<{ summary?: string }>('check_move', { steps: [place] });
    if (!summary.includes(CUP))
      throw new Error(`The gripper holds something other than the ${CUP}. Set that down first.`);
  }
  const pick = gripper.holding ? [] : [{ tool: 'pick', arguments: { object: cup?.id } }];
  await act('Asking to put the cup in the tray', 'Putting the cup in the tray', [...pick, place, GO_HOME]);

  const [x = Number.NaN, y = 0] = (await look()).cup?.position ?? [];
  if (!(Math.hypot(x - tray.position[0], y - tray.position[1]) < Math.hypot(tray.size[0], tray.size[1]) / 2.5))
    throw new Error('The cup did not end up in the tray.');
  return 'The red cup is in the tray.';
}
