import { Download, Printer } from 'lucide-react';
import { useRef } from 'react';
import { createPortal } from 'react-dom';
import { type Marker, sideOf } from '../../servers/contract/calibration.ts';
import { download } from '../ui/download.ts';

/** In millimetres, which are the sheet's units. */
const RULER = 100;
const FOOT = 26;
const TICKS = Array.from({ length: RULER + 1 }, (_, at) => `M${at} 0v${at % 10 ? (at % 5 ? 2 : 3) : 5}`).join('');

/** The marker at its true size, on paper or as a file. The sheet is all that this page prints meanwhile. */
export function MarkerSheet({ marker: { square, rows } }: { marker: Marker }) {
  const sheet = useRef<SVGSVGElement>(null);
  const side = 1000 * sideOf(square);
  const black = rows.flatMap((row, y) =>
    [...row.matchAll(/#+/g)].map(({ index, 0: { length } }) => `M${index} ${y}h${length}v1h-${length}z`),
  );
  const save = () => sheet.current && download('marker.svg', [new XMLSerializer().serializeToString(sheet.current)]);
  return (
    <span className="row">
      <button type="button" onClick={() => print()}>
        <Printer />
        Print marker
      </button>
      <button type="button" onClick={save}>
        <Download />
        Save as SVG
      </button>
      {createPortal(
        <div className="marker-sheet">
          <svg ref={sheet} width={`${side}mm`} height={`${side + FOOT}mm`} viewBox={`0 0 ${side} ${side + FOOT}`}>
            <title>Calibration marker</title>
            <rect width="100%" height="100%" fill="#fff" />
            <path d={black.join('')} transform={`scale(${side / rows.length})`} />
            <g transform={`translate(${(side - RULER) / 2} ${side + 4})`} fontFamily="sans-serif" fontSize="3">
              <path d={`M0 0h${RULER}${TICKS}`} fill="none" stroke="#000" strokeWidth="0.2" />
              <text y="11">
                This ruler must measure {RULER} mm, and a square {Math.round(1000 * square)} mm.
              </text>
              <text y="16">Print at 100%. Keep the white margin, and cut off this ruler.</text>
            </g>
          </svg>
        </div>,
        document.body,
      )}
    </span>
  );
}
