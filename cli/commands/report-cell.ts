/** What a report says of the cell. Its model is loaded as the host loads it, and no robot is reached. */

import { dirname } from 'node:path';
import { digestOf } from '../../common/sources.ts';
import type { Control } from '../../proxy/assurance/controls.ts';
import type { PageLayout } from '../../proxy/assurance/pages.ts';
import type { AcceptedConfig } from '../../proxy/config/accepted.ts';
import { camerasOf, knowsItsScene } from '../../servers/contract/cameras.ts';
import { matrixOf } from '../../servers/contract/frames.ts';
import { jointsForUser } from '../../servers/contract/joints.ts';
import type { CellModel, SceneBody } from '../../servers/contract/model.ts';
import type { CellSettings } from '../../servers/contract/settings/cell.ts';
import { planningWorker } from '../../servers/control/workers.ts';
import { boundsOf } from '../../servers/model/bounds.ts';
import { unpack } from '../../servers/model/scene.ts';

const rounded = (value: number) => Number(value.toFixed(3));

/** Files that differ from the accepted ones are not in force, and so are not described. */
async function acceptedModel(config: AcceptedConfig): Promise<{ model?: CellModel; problem?: string }> {
  const planning = planningWorker();
  const { packed, problem, sources } = await planning
    .ask((them) => them.load(0, config.settings.cell as CellSettings, dirname(config.path)))
    .finally(() => planning.close());
  if (config.sources && digestOf(sources) !== digestOf(config.sources))
    return { problem: "The model's files have an edit that is not in force." };
  return { model: packed && unpack(packed).model, problem };
}

function boxOf({ name, pose, collisions }: SceneBody) {
  const { min, max } = boundsOf(collisions).applyMatrix4(matrixOf(pose));
  return { name, min: min.toArray().map(rounded), max: max.toArray().map(rounded) };
}

function layoutOf({ robot: { joints }, zones, fixtures, workspace }: CellModel): PageLayout {
  return {
    zones: zones.map(boxOf),
    fixtures: fixtures.filter(({ collisions }) => collisions.length).map(boxOf),
    workspace,
    joints: joints.map((joint) => {
      const [lower = 0, upper = 0] = jointsForUser([joint, joint], [joint.lower, joint.upper]).map(rounded);
      return { name: joint.name, lower, upper, unit: joint.kind === 'prismatic' ? ' m' : '°' };
    }),
  };
}

function controlsOfModel(settings: CellSettings, model: CellModel): Control[] {
  const zones = model.zones.map(({ name }) => name).join(', ');
  const sensing = camerasOf(settings, model).filter(({ senses }) => senses);
  const cameras = sensing.map(({ name, link }) => (link === undefined ? name : `${name} (on the arm, only at rest)`));
  const isKnown = knowsItsScene(settings, model, sensing);
  const inForce = cameras.length > 0 && !isKnown;
  const whyNot = isKnown
    ? 'Not needed: the planner knows all that is in the simulated scene.'
    : 'No camera with depth and a pose watches for obstacles. What the scene lacks is not seen.';
  const watched = `Moves are checked against what these depth cameras see: ${cameras.join(', ')}. It is no protection for people.`;
  return [
    { name: 'Keep-out zones', inForce: zones !== '', detail: zones || 'None.' },
    { name: 'Sensing', inForce, detail: inForce ? watched : whyNot },
  ];
}

export async function cellPosture(config: AcceptedConfig) {
  if (!Object.values(config.settings.servers).some(({ builtin }) => builtin === 'arm')) return { controls: [] };
  const settings = config.settings.cell as CellSettings;
  const { driver, limits, unattended } = settings;
  const { model, problem } = await acceptedModel(config);
  const on = (name: string, detail: string): Control => ({ name, inForce: true, detail });
  const age = limits.max_state_age ? `, and under ${limits.max_state_age} s old` : '';
  const stray = limits.max_stray ? `, or any part ${limits.max_stray} m` : '';
  const attendance = {
    name: 'A person for real motion',
    inForce: !unattended,
    detail: unattended
      ? 'cell.unattended is set, so policy may allow moves that nobody approves.'
      : 'Every move and grip needs approval, whatever policy allows.',
  };
  const controls: Control[] = [
    on(
      'Arm limits',
      `${limits.max_speed} m/s (${limits.max_high_speed} in high mode) and ${limits.max_acceleration} m/s² at the tool; ` +
        `${limits.max_joint_speed}°/s and ${limits.max_joint_acceleration}°/s² at a joint. The driver is ${driver}.`,
    ),
    on(
      'Grip',
      `${limits.max_force} N, or ${limits.max_fragile_force} N on what is fragile, where the gripper takes a force.`,
    ),
    on('Payload', `${limits.max_payload} kg, for objects whose mass the scene gives. Others are not weighed.`),
    on(
      'Tolerances',
      `A move stops if a joint is ${limits.max_tracking_error}° off its path${stray}. A joint may rest ${limits.max_rest_error}° off.`,
    ),
    {
      name: 'Contact',
      inForce: driver !== 'feetech',
      detail:
        driver === 'feetech'
          ? 'These servos measure no force at the tool, so max_contact_force does not apply.'
          : `A move stops at ${limits.max_contact_force} N${driver === 'sim' ? '' : ', but only if the robot reports its force'}.`,
    },
    ...(driver === 'sim' ? [] : [attendance]),
    on('Fresh state', `A move needs a reading that is still true${age}.`),
    {
      name: 'Workspace',
      inForce: limits.workspace !== undefined,
      detail: limits.workspace
        ? `The tool stays between ${limits.workspace.min.join(', ')} and ${limits.workspace.max.join(', ')} m.`
        : 'The tool may go wherever the arm reaches.',
    },
    ...(model ? controlsOfModel(settings, model) : []),
  ];
  return { controls, layout: model && layoutOf(model), problem };
}
