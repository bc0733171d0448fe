import type { Replay } from '../../servers/contract/console.ts';
import type { CellModel } from '../../servers/contract/model.ts';
import { lengthOf, type ShownMove } from './staging.ts';
import { Viewer } from './viewer.ts';

const SIZE = { width: 800, height: 600 };

/** A move as it was previewed and as it ended, as data URLs. Nothing without WebGL. */
export function picturesOf(model: CellModel, replay: Replay): { planned: string; measured: string } | undefined {
  let viewer: Viewer;
  try {
    viewer = new Viewer(document.createElement('div'), model);
  } catch {
    return undefined;
  }
  const pictureOf = (scene: ShownMove) => {
    viewer.stage(scene);
    viewer.seek(lengthOf(scene));
    return viewer.picture(SIZE);
  };
  try {
    const { digest, plan } = replay;
    viewer.showLive(plan.start);
    return {
      planned: pictureOf({ kind: 'request', digest, plan }),
      measured: pictureOf({ kind: 'replay', digest, plan, replay }),
    };
  } finally {
    viewer.close();
  }
}
