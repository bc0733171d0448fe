import './live.css';
import { useEffect, useRef, useState } from 'react';
import { visible } from '../../proxy/contract/visible.ts';
import type { LivePicture } from '../../servers/contract/console.ts';
import type { CellModel } from '../../servers/contract/model.ts';
import { useHost } from '../host/stores.ts';
import { usePlayhead, useShownMove } from '../scene/staging.ts';
import { useNow } from '../ui/hooks.ts';
import { ageOf } from '../ui/words.ts';
import { Overlay } from './overlay.ts';
import { useLivePicture } from './useLivePicture.ts';

const OLD_AFTER_MS = 3000;
/** The 3D view plays the move smoothly. This one must leave the page time for Stop. */
const DRAW_MS = 80;

/** A camera's picture as it is now, with the arm and the move on the stage drawn onto it. */
export function LiveView({ camera }: { camera: string }) {
  const element = useRef<HTMLButtonElement>(null);
  const [large, setLarge] = useState(false);
  const model = useHost(({ model }) => model);
  const { picture, askedAt, problem } = useLivePicture(camera, element);
  const age = useNow(1000) - (askedAt ?? Number.POSITIVE_INFINITY);
  const isOld = picture && (age > OLD_AFTER_MS || problem !== undefined);
  const note = problem ?? (picture?.uncalibrated && `Nothing is drawn on it. ${picture.uncalibrated}`);
  return (
    <button
      ref={element}
      type="button"
      className={`frame live ${isOld ? 'old' : ''}`}
      aria-pressed={large}
      title="Enlarge"
      onClick={() => setLarge(!large)}
    >
      {picture && (
        <span className="picture">
          <img src={picture.image} alt={`What ${camera} sees`} />
          {model && !picture.uncalibrated && <Drawn picture={picture} model={model} />}
        </span>
      )}
      <span className="words">
        {isOld ? <span className="fault">Stalled: {ageOf(age)} old</span> : picture && <span>Live</span>}
        {!picture && !problem && <span className="muted">Waiting for a picture</span>}
        {note && <span className={problem ? 'fault' : 'muted'}>{visible(note)}</span>}
      </span>
    </button>
  );
}

function Drawn({ picture: { camera, measured }, model }: { picture: LivePicture; model: CellModel }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [overlay, setOverlay] = useState<Overlay>();
  const [isWhole, setWhole] = useState(true);
  const scene = useShownMove();
  // A replay is of the past, and this picture is not.
  const move = scene?.kind === 'replay' ? undefined : scene;
  const drawing = useRef({ camera, measured, plan: move?.plan });
  drawing.current = { camera, measured, plan: move?.plan };
  const looks = JSON.stringify([camera, measured.joints, measured.width, move?.digest], (_, value) =>
    typeof value === 'number' ? Math.round(value * 2000) : value,
  );

  useEffect(() => {
    const created = new Overlay(canvas.current as HTMLCanvasElement, model);
    setOverlay(created);
    return () => created.close();
  }, [model]);

  useEffect(() => {
    if (!overlay) return;
    let timer: number | undefined;
    const draw = () => {
      timer = undefined;
      setWhole(overlay.draw({ ...drawing.current, time: usePlayhead.getState().time }));
    };
    const drawSoon = (ms: number) => {
      timer ??= window.setTimeout(draw, ms);
    };
    const sizeWatch = new ResizeObserver(() => drawSoon(0));
    // Observing reports the size at once, which makes the first drawing.
    sizeWatch.observe(canvas.current?.parentElement as HTMLElement);
    const unsubscribe = usePlayhead.subscribe(() => drawing.current.plan && drawSoon(DRAW_MS));
    return () => {
      clearTimeout(timer);
      sizeWatch.disconnect();
      unsubscribe();
    };
  }, [overlay, looks]);

  return (
    <>
      <canvas ref={canvas} />
      {!isWhole && <span className="lack">Without WebGL, the arm is not drawn.</span>}
    </>
  );
}
