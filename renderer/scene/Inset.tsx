import { Video } from 'lucide-react';
import { useState } from 'react';
import { create } from 'zustand';
import { LiveView } from '../cameras/LiveView.tsx';
import { useCameras } from '../cameras/useCameras.ts';
import { askCell } from '../host/connection.ts';
import { useAnswer, useNow } from '../ui/hooks.ts';
import { ageOf } from '../ui/words.ts';
import type { ShownMove } from './staging.ts';

/** The camera that the operator chose to watch. It stays through the move, and for the next card. */
const useWatched = create<{ name?: string }>(() => ({}));

/** The small picture on the stage: the agent's frame, or a camera live. */
export function Inset({ scene }: { scene?: ShownMove }) {
  const { cameras: all = [] } = useCameras();
  const chosen = useWatched(({ name }) => name);
  const cameras = scene?.kind === 'replay' ? [] : all;
  const watched = cameras.find(({ name }) => name === chosen)?.name;
  if (!scene && !watched) return null;
  return (
    <div className="inset">
      {cameras.length > 0 && (
        <fieldset aria-label="Watch a camera">
          {cameras.map(({ name }) => (
            <button
              key={name}
              type="button"
              className="quiet watch"
              aria-label={`Watch ${name} live`}
              aria-pressed={name === watched}
              onClick={() => useWatched.setState({ name: name === watched ? undefined : name })}
            >
              <Video />
              {cameras.length > 1 ? name : 'Live'}
            </button>
          ))}
        </fieldset>
      )}
      {watched ? (
        <LiveView key={watched} camera={watched} />
      ) : (
        scene?.plan.frame && <Frame key={scene.digest} scene={scene} />
      )}
    </div>
  );
}

/** The camera frame that the agent had when it asked, and how old that is. */
export function Frame({ scene }: { scene: ShownMove }) {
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
