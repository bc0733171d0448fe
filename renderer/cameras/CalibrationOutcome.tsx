import { visible } from '../../proxy/contract/visible.ts';
import type { CalibrationRun, Glimpse } from '../../servers/contract/calibration.ts';
import { Note } from '../ui/Note.tsx';
import { fixed } from '../ui/words.ts';

const tenths = (metres: number) => `${fixed(metres * 1000, 1)} mm`;

export function Found({ glimpse: { image, width, height, corners } }: { glimpse: Glimpse }) {
  return (
    <svg className="glimpse" viewBox={`0 0 ${width} ${height}`} role="img">
      <title>{`The latest picture, with ${corners.length} of the marker's corners found`}</title>
      <image href={image} width={width} height={height} />
      {corners.map(([x, y]) => (
        <circle key={`${x} ${y}`} cx={x + 0.5} cy={y + 0.5} r={width / 130} />
      ))}
    </svg>
  );
}

/** How far a calibration has got, or what came of it. */
export function Outcome({ run: { status, planned, result }, save }: { run: CalibrationRun; save(): void }) {
  const { taken, used, error, uncertainty, found, problem } = result;
  if (status !== 'ended') {
    return (
      <>
        <progress aria-label="Pictures taken" value={taken} max={planned} />
        <span>
          {status === 'solving' ? 'Solving.' : `${taken} of ${planned} pictures taken.`} The marker was found in {used}.
        </span>
      </>
    );
  }
  const lens = found?.intrinsics;
  return (
    <>
      {problem && <Note tone="fault">{visible(problem)}</Note>}
      {error && (
        <dl>
          <dt>Error on held-out pictures</dt>
          <dd>
            <strong>{tenths(error.rms)}</strong> RMS, {tenths(error.worst)} at worst, over {used} of {taken}
          </dd>
          <dt>Uncertainty in mid-view</dt>
          <dd>{uncertainty === undefined ? 'Over a metre' : tenths(uncertainty)}</dd>
          {found && (
            <>
              <dt>Position</dt>
              <dd>{found.pose.position.map((metres) => fixed(metres, 3)).join(', ')} m</dd>
              <dt>Lens</dt>
              <dd>{lens ? `Focal length ${fixed(lens.fx, 0)} px, k1 ${fixed(lens.distortion[0] ?? 0, 3)}` : 'Kept'}</dd>
            </>
          )}
        </dl>
      )}
      {found && (
        <div className="row">
          <button type="button" onClick={save}>
            Write to config
          </button>
          <span className="muted">You then see the edit, which is not in force until you accept it.</span>
        </div>
      )}
    </>
  );
}
