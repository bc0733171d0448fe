import { useState } from 'react';
import { askCell } from '../host/connection.ts';
import { useAnswer } from '../ui/useAnswer.ts';
import { useNow } from '../ui/useNow.ts';
import { ageOf } from '../ui/words.ts';
import type { Scene } from './staging.ts';

/** The camera frame that the agent had when it asked, and how old that is. */
export function Frame({ scene }: { scene: Scene }) {
  const [large, setLarge] = useState(false);
  const now = useNow(1000);
  const { value: image } = useAnswer(scene.kind, async () =>
    scene.kind === 'replay' ? scene.replay.image : askCell({ command: 'frame', digest: scene.digest }),
  );
  const { frame } = scene.plan;
  if (!image || !frame) return null;
  const age = ageOf((scene.kind === 'replay' ? scene.replay.startedAt : now) - frame.takenAt);
  return (
    <button type="button" className="frame" aria-pressed={large} title="Enlarge" onClick={() => setLarge(!large)}>
      <img src={image} alt="Camera frame" />
      <span>
        {frame.aimedBy ? 'The agent aimed by this' : 'The agent last saw this'}
        <span className="muted">{age} old</span>
      </span>
    </button>
  );
}
