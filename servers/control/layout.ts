/** What the console needs to edit the cell's files. */
import { resolve } from 'node:path';
import { Document, isCollection, visit } from 'yaml';
import type { CellCommandResult, Layout } from '../contract/console.ts';
import { rounded } from '../contract/numbers.ts';
import { SCENES } from '../contract/settings/cell.ts';
import type { SceneFile } from '../contract/settings/scene.ts';
import { bodyAt } from '../model/scene.ts';
import type { Cell } from './cell.ts';

const HEADING = " Metres and degrees, in the arm's base frame. An object's position is the middle of its underside.";
const DEFAULTS: Record<string, string> = { scale: '1', rpy: '0,0,0', yaw: '0', fragile: 'false', unlisted: 'false' };

export const layoutOf = ({ model, station }: Cell): Layout => ({
  scene: model.file as SceneFile,
  limits: station.options.settings.limits,
});

/** A built-in scene cannot be edited, so it is written out as it was fitted to this arm. */
export function sceneSourceOf({ model, stage }: Cell) {
  const { settings, configDir } = stage.design;
  const tidy = (key: string, value: unknown) =>
    DEFAULTS[key] === String(value) || (Array.isArray(value) && !value.length)
      ? undefined
      : typeof value === 'number'
        ? rounded(value)
        : value;
  const document = new Document(JSON.parse(JSON.stringify(model.file, tidy)));
  document.commentBefore = HEADING;
  visit(document, {
    Map(_, map, above) {
      map.flow = above.some((node) => isCollection(node));
    },
  });
  const path = settings.scene && !SCENES.includes(settings.scene) ? resolve(configDir, settings.scene) : undefined;
  return { path, text: document.toString({ lineWidth: 0 }), key: ['cell', 'scene'] };
}

/** From the first camera. It leaves no frame behind, since no move is aimed by it. */
export async function see(cell: Cell): Promise<CellCommandResult<{ command: 'see' }>> {
  const { frame, before } = await cell.cameras.capture(cell.cameras.named());
  if (frame.uncalibrated) throw new Error(frame.uncalibrated);
  const found = await cell.station.vision.ask((them) => them.detect(cell.stage.packed, frame, before));
  return (found ?? [])
    .filter((one) => bodyAt(cell.model, before, { ...one, id: '', on: undefined }) === undefined)
    .map(({ label, position: [x, y, z], size: [length, width, height], yaw, likelyHeight = 0 }) => ({
      label,
      position: [x, y, z + likelyHeight / 2],
      size: [length, width, height + likelyHeight],
      yaw,
    }));
}
