/** A font of 5 by 7 dots, with what an object's id can hold. */

export const GLYPH = { width: 5, height: 7 };

/** A row of dots is one digit in base 32, from the top. Letters are drawn as capitals, which read better this small. */
const ROWS: Record<string, string> = {
  a: 'ehhvhhh',
  b: 'uhhuhhu',
  c: 'ehggghe',
  d: 'uhhhhhu',
  e: 'vgguggv',
  f: 'vgguggg',
  g: 'ehgnhhf',
  h: 'hhhvhhh',
  i: 'e44444e',
  j: '72222ic',
  k: 'hikokih',
  l: 'ggggggv',
  m: 'hrllhhh',
  n: 'hhpljhh',
  o: 'ehhhhhe',
  p: 'uhhuggg',
  q: 'ehhhlid',
  r: 'uhhukih',
  s: 'fgge11u',
  t: 'v444444',
  u: 'hhhhhhe',
  v: 'hhhhha4',
  w: 'hhhllla',
  x: 'hha4ahh',
  y: 'hha4444',
  z: 'v1248gv',
  0: 'ehjlphe',
  1: '4c4444e',
  2: 'eh1248v',
  3: 'u11e11u',
  4: '26aiv22',
  5: 'vgu11he',
  6: '68guhhe',
  7: 'v124888',
  8: 'ehhehhe',
  9: 'ehhf12c',
  '-': '000e000',
};

export const hasDot = (character: string, column: number, row: number): boolean =>
  Boolean((Number.parseInt(ROWS[character]?.[row] ?? '0', 32) >> (GLYPH.width - 1 - column)) & 1);
