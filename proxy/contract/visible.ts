const HIDDEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const NOT_PLAIN = /[^\n\t -~]/;

const CJK = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]`;
/** The blank Braille cell is drawn as a space. The ideographic space is ordinary beside Chinese, Japanese or Korean. */
const ODD_SPACE = new RegExp(String.raw`(?![ \u3000])[\p{Zs}\u2800]|(?<!${CJK})\u3000(?!${CJK})`, 'gu');
const NO_BREAK = /[\u00a0\u2007\u202f]/;

/** The scripts whose letters pass for one another's. Latin is first, so that it wins a tie. */
const SCRIPTS = ['Latin', 'Cyrillic', 'Greek', 'Armenian', 'Cherokee', 'Coptic', 'Lisu'].map(
  (name) => [name, new RegExp(String.raw`\p{sc=${name}}`, 'u')] as const,
);
/** A JSON escape is matched apart, or the n of \n would join the Russian word after it. */
const WORD = /\\(?:[bfnrt]|u[\da-f]{4})|[\p{L}\p{M}]{2,200}/gu;
/** These look like no Latin letter, and are usual beside them, as in μm, Δt and kΩ. */
const GREEK_SYMBOL = /[ΔΘΛΞΠΣΦΨΩ\u2126δεζθλμξπφψω]/;
const STYLED = 'styled';

const spelled = (character: string, name?: string) =>
  `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}${name ? ` ${name}` : ''}⟩`;

function scriptOf(letter: string): string | undefined {
  // Full-width and mathematical forms of A to Z.
  if (letter > '\u00ff' && /^[a-z]$/i.test(letter.normalize('NFKC'))) return STYLED;
  return SCRIPTS.find(([, script]) => script.test(letter))?.[0];
}

/** In a word that mixes scripts, names each letter that is not of the commonest. */
function withLookAlikesNamed(word: string): string {
  if (!NOT_PLAIN.test(word)) return word;
  const letters = [...word];
  const scripts = letters.map((letter) => (GREEK_SYMBOL.test(letter) ? undefined : scriptOf(letter)));
  if (new Set(scripts.filter(Boolean)).size < 2) return word;
  const count = (name: string) => scripts.filter((script) => script === name).length;
  const [main] = SCRIPTS.map(([name]) => name).sort((a, b) => count(b) - count(a));
  return letters
    .map((letter, at) => (!scripts[at] || scripts[at] === main ? letter : spelled(letter, `${scripts[at]} ${letter}`)))
    .join('');
}

/** Spells out invisible characters, odd spaces and look-alike letters, so that outside text cannot hide or steer anything. */
export function visible(text: string): string {
  if (!NOT_PLAIN.test(text)) return text;
  return text
    .replace(WORD, withLookAlikesNamed)
    .replace(HIDDEN, (hidden) => spelled(hidden))
    .replace(ODD_SPACE, (space) => spelled(space, NO_BREAK.test(space) ? 'no-break space' : 'odd space'));
}
