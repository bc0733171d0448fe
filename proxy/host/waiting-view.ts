/** What operators are sent of a request. Its bulk stays in the host, since it would hold their page, and Stop with it. */
import type { BulkyArgument, PendingApproval, ShownApproval } from '../contract/operator.ts';

/** Characters of JSON. The longest sequence of moves fits. */
const INLINE = 32_000;
/** More arguments than this, or longer names, are shown as one object. */
const MOST_BULKY = 8;
const MOST_NAME = 200;
/** More than a card shows at once. */
const ENDING = 4000;
const PIECE = 100_000;
const LINE_SEARCH = 200;

interface View {
  shown: ShownApproval;
  /** Of each bulky argument. */
  pieces: string[][];
}

const views = new WeakMap<PendingApproval, View>();

export function viewOf(approval: PendingApproval): View {
  const view = views.get(approval) ?? abridge(approval);
  views.set(approval, view);
  return view;
}

function abridge(approval: PendingApproval): View {
  const entries = Object.entries(approval.arguments);
  const sizes = entries.map((entry, place) => ({ place, size: JSON.stringify(entry).length }));
  const fitting = new Set<number>();
  let room = INLINE;
  for (const { place, size } of sizes.sort((a, b) => a.size - b.size)) {
    room -= size;
    if (room >= 0) fitting.add(place);
  }
  const rest = entries.filter((_, place) => !fitting.has(place));
  const apart = rest.length <= MOST_BULKY && rest.every(([name]) => name.length <= MOST_NAME);
  const parts = apart ? rest.map(([name, value]) => split(value, name)) : [split(Object.fromEntries(rest))];
  const { preview, builtin } = approval;
  const shown = {
    ...approval,
    arguments: Object.fromEntries(entries.filter((_, place) => fitting.has(place))),
    bulky: parts.map(({ bulky }) => bulky),
    // Only our own servers' plans are drawn.
    preview: builtin ? preview : preview && { ...preview, payload: undefined },
  };
  return { shown, pieces: parts.map(({ pieces }) => pieces) };
}

function split(value: unknown, name?: string): { bulky: BulkyArgument; pieces: string[] } {
  const json = typeof value !== 'string';
  const text = json ? JSON.stringify(value) : value;
  const body = text.slice(0, text.length > ENDING ? breakAfter(text, text.length - ENDING) : 0);
  const pieces: string[] = [];
  for (let from = 0; from < body.length; ) {
    const piece = body.slice(from, breakAfter(body, from + PIECE));
    pieces.push(piece);
    from += piece.length;
  }
  return { bulky: { name, json, length: text.length, pieces: pieces.length, ending: text.slice(body.length) }, pieces };
}

/** At the end of a line if one is near, and never inside a character. */
function breakAfter(text: string, place: number): number {
  const toLineEnd = text.slice(place, place + LINE_SEARCH).indexOf('\n') + 1;
  return place + (toLineEnd || Number(/[\udc00-\udfff]/.test(text.charAt(place))));
}
