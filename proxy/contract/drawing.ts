/** Boxes seen along one axis and to scale, for a report's page and for the console. */

export interface Box {
  kind: 'fixture' | 'workspace' | 'zone';
  /** A zone's number in the report's table. */
  label?: string;
  min: number[];
  max: number[];
}

export interface Drawing {
  title: string;
  /** SVG elements, in a view of `DRAWING_BOX`. */
  parts: { tag: 'rect' | 'line' | 'circle' | 'text'; kind: string; at: Record<string, number>; text?: string }[];
}

const [WIDTH, HEIGHT, MARGIN] = [320, 230, 24];
export const DRAWING_BOX = `0 0 ${WIDTH} ${HEIGHT}`;
const SCALE_BARS = [100, 10, 5, 2, 1, 0.5, 0.2, 0.1, 0.05, 0.01];

/** x runs to the right, and the axis `up` upwards. The base, at the origin, is always in view. */
function view(title: string, boxes: Box[], up: 1 | 2): Drawing {
  const spanOf = (axis: number) => {
    const ends = [-0.1, 0.1, ...boxes.flatMap(({ min, max }) => [min[axis] ?? 0, max[axis] ?? 0])];
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    return { middle: (low + high) / 2, size: high - low };
  };
  const [across, along] = [spanOf(0), spanOf(up)];
  const scale = Math.min((WIDTH - 2 * MARGIN) / across.size, (HEIGHT - 2 * MARGIN) / along.size);
  const x = (metres = 0) => Math.round(WIDTH / 2 + (metres - across.middle) * scale);
  const y = (metres = 0) => Math.round(HEIGHT / 2 - (metres - along.middle) * scale);
  const parts = boxes.flatMap(({ kind, label, min, max }): Drawing['parts'] => {
    const [left, top] = [x(min[0]), y(max[up])];
    const [width, height] = [Math.max(x(max[0]) - left, 1), Math.max(y(min[up]) - top, 1)];
    const middle = { x: left + width / 2, y: top + height / 2 + 4 };
    return [
      { tag: 'rect', kind: `${kind}-box`, at: { x: left, y: top, width, height } },
      ...(label ? [{ tag: 'text', kind: 'label', at: middle, text: label } as const] : []),
    ];
  });
  const bar = SCALE_BARS.find((metres) => metres * scale <= WIDTH / 3) ?? 0.01;
  const [end, bottom] = [Math.round(10 + bar * scale), HEIGHT - 10];
  parts.push(
    { tag: 'circle', kind: 'base', at: { cx: x(), cy: y(), r: 4 } },
    { tag: 'line', kind: 'bar', at: { x1: 10, x2: end, y1: bottom, y2: bottom } },
    { tag: 'text', kind: 'scale-note', at: { x: end + 6, y: bottom + 4 }, text: `${bar} m` },
    { tag: 'text', kind: 'scale-note', at: { x: 10, y: 16 }, text: `${title}: x right, ${'xyz'[up]} up` },
  );
  return { title, parts };
}

export const drawingsOf = (boxes: Box[]): Drawing[] => [view('From above', boxes, 1), view('From the side', boxes, 2)];
