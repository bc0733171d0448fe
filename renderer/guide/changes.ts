/** The edits that the guide's choices come to. */
import type { Change, Draft } from '../../proxy/contract/edits.ts';
import type { SceneFile } from '../../servers/contract/settings/scene.ts';
import type { Setup } from '../../servers/contract/setup.ts';

export type Choice = Pick<Setup, 'robot' | 'urdf' | 'driver' | 'fields'>;

/** In m/s. An SO-101 is too weak to need it. */
const COMMISSIONING_SPEED = 0.05;
/** What fits only the arm that it was written for. */
const OF_THE_ARM = ['packages', 'base_link', 'tip_link', 'tcp', 'tool', 'poses', 'limits.joints'];

const at = (key: string, value?: Change['value']): Change => ({ path: ['cell', ...key.split('.')], value });

/** From the end, so that each index still holds. */
const without = (list: Change['path'], unwanted: boolean[]): Change[] =>
  unwanted.every(Boolean)
    ? [{ path: list }]
    : unwanted.flatMap((goes, index) => (goes ? { path: [...list, index] } : [])).reverse();

export const withoutCameras = ({ cameras }: Setup, goes: (camera: Setup['cameras'][number]) => boolean): Change[] =>
  cameras.some(goes) ? without(['cell', 'camera'], cameras.map(goes)) : [];

export const withCamera = ({ cameras }: Setup, value: Change['value']): Change[] => [
  { path: ['cell', 'camera', cameras.length], value },
];

/** `scene` is the one in force. Without `hasCell`, the config gets the built-in servers too. */
export function armDraft(setup: Setup, choice: Choice, hasCell: boolean, scene?: SceneFile): Omit<Draft, 'basis'> {
  const { robot, driver } = choice;
  const urdf = robot === 'urdf' ? choice.urdf?.trim().replace(/^"(.*)"$/, '$1') : undefined;
  const isNewArm = robot !== setup.robot || urdf !== setup.urdf;
  const config: Change[] = hasCell
    ? []
    : ['arm', 'camera'].map((name) => ({ path: ['servers', name, 'builtin'], value: name }));
  if (driver !== setup.driver) config.push(at('driver', driver));
  // A driver may have an arm of its own by default.
  if (isNewArm || driver !== setup.driver) config.push(at('robot', urdf ? undefined : robot), at('urdf', urdf));
  if (isNewArm) config.push(...OF_THE_ARM.map((key) => at(key)));
  for (const [key, typed] of Object.entries(choice.fields)) {
    const value = typed?.trim() || undefined;
    if (!key.startsWith(`${driver}.`) || value === setup.fields[key]) continue;
    // A gripper's other settings are no use without this one, or with another kind.
    const gripper = /^\w+\.gripper/.exec(key)?.[0];
    if (gripper && (!value || driver === 'ur')) config.push(at(gripper));
    config.push(at(key, value));
  }
  if (driver === 'sim' || (driver === setup.driver && !isNewArm)) return { config };

  config.push(at('unattended'));
  if (driver !== 'feetech' && setup.maxSpeed > COMMISSIONING_SPEED)
    config.push(at('limits.max_speed', COMMISSIONING_SPEED));
  if (setup.driver !== 'sim') return { config };

  // What was only simulated is not on the real table.
  config.push(...withoutCameras(setup, ({ source }) => source === undefined));
  if (setup.scene === 'built-in') config.push(at('scene'));
  if (setup.scene !== 'file' || !scene) return { config };
  const unlisted = scene.obstacles.map((obstacle) => obstacle.unlisted);
  return {
    config,
    scene: [
      { path: ['objects'] },
      { path: ['camera'] },
      ...(unlisted.some(Boolean) ? without(['obstacles'], unlisted) : []),
    ],
  };
}
