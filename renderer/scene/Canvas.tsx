import { Box } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import type { GrantScope } from '../../servers/contract/console.ts';
import type { CellModel } from '../../servers/contract/model.ts';
import { useHost, useTelemetry } from '../host/stores.ts';
import { Empty } from '../ui/Empty.tsx';
import { type ShownMove, usePlayhead, useStaged } from './staging.ts';
import { VIEWPOINTS, Viewer } from './viewer.ts';

export function Canvas({ model, scene }: { model: CellModel; scene?: ShownMove }) {
  const container = useRef<HTMLDivElement>(null);
  const [newest, setViewer] = useState<Viewer>();
  // One that has just been closed for another model must be given nothing to draw.
  const viewer = newest?.model === model ? newest : undefined;
  const [unavailable, setUnavailable] = useState(false);
  const grants = useHost(({ state }) => state?.grants);
  const past = scene?.kind === 'replay';
  const drafted = useStaged(({ region }) => region);

  useEffect(() => {
    let created: Viewer;
    try {
      created = new Viewer(container.current as HTMLElement, model);
    } catch {
      return setUnavailable(true);
    }
    const show = ({ latest } = useTelemetry.getState()) => latest && created.showLive(latest);
    const follow = ({ time } = usePlayhead.getState()) => created.seek(time);
    const subscriptions = [useTelemetry.subscribe(show), usePlayhead.subscribe(follow)];
    show();
    follow();
    setViewer(created);
    return () => {
      for (const unsubscribe of subscriptions) unsubscribe();
      created.close();
    };
  }, [model]);

  // A scene is made anew with each render, and is the same while its digest is.
  useEffect(() => viewer?.stage(scene), [viewer, scene?.kind, scene?.digest]);

  useEffect(() => {
    const granted = (past ? [] : (grants ?? [])).flatMap(({ scope }) => (scope ? [(scope as GrantScope).region] : []));
    viewer?.outline(drafted ? [...granted, drafted] : granted);
  }, [viewer, grants, drafted, past]);

  // A request is judged among what is in force, and not among a draft.
  const isFree = !scene || scene.kind === 'recovery';
  const handling = useStaged(({ handling }) => (isFree ? handling : undefined));
  useEffect(() => viewer?.handle(handling), [viewer, handling]);

  if (unavailable) {
    return (
      <Empty icon={Box} title="No 3D view">
        WebGL is not available here. Each card still has the figures of its move.
      </Empty>
    );
  }
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys move the view */}
      <div ref={container} className="canvas" role="img" aria-label="The cell in 3D" tabIndex={0} />
      <fieldset className="viewpoints" aria-label="Look from">
        {(Object.keys(VIEWPOINTS) as (keyof typeof VIEWPOINTS)[]).map((name) => (
          <button key={name} type="button" className="quiet" onClick={() => viewer?.lookFrom(name)}>
            {name}
          </button>
        ))}
      </fieldset>
    </>
  );
}
