import { Video } from 'lucide-react';
import { create } from 'zustand';
import { LiveView } from '../cameras/LiveView.tsx';
import { useCameras } from '../cameras/useCameras.ts';
import { Frame } from './Frame.tsx';
import type { Scene } from './staging.ts';

/** The camera that the operator chose to watch. It stays through the move, and for the next card. */
const useWatched = create<{ name?: string }>(() => ({}));

/** The small picture on the stage: the agent's frame, or a camera live. */
export function Inset({ scene }: { scene?: Scene }) {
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
