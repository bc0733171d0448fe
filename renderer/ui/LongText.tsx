import { visible } from '../../proxy/contract/visible.ts';

/** Ends with a line where it can. */
const BLOCK = /.{1,4000}(?:\n|$)|.{1,4000}/gsu;

const LINE_EMS = 1.5;
const LINE_CHARACTERS = 42;

/** A guess at it on a card, so that little shifts as a block comes into view. */
const heightOf = (block: string) =>
  block.split('\n').reduce((ems, line) => ems + LINE_EMS * Math.ceil((line.length + 1) / LINE_CHARACTERS), 0);

/** Outside text, whole. Only the part in view is laid out, since a megabyte would hold the page, and Stop with it. */
export function LongText({ text }: { text: string }) {
  const shown = visible(text);
  const blocks = [...shown.matchAll(BLOCK)];
  if (blocks.length <= 1) return shown;
  return blocks.map(({ 0: block, index }) => (
    <span key={index} className="text-block" style={{ containIntrinsicHeight: `auto ${heightOf(block)}em` }}>
      {block}
    </span>
  ));
}
