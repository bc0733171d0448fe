/** People's passwords. They have no shape, so only the name that they stand under gives them away. */
import type { JsonObject } from '../contract/rpc.ts';
import type { Finding, Pattern } from './patterns.ts';
import { SAMPLE_PASSWORD } from './secrets.ts';
import { remembering, wordSet, wordsOf } from './strings.ts';
import { cellsUnder, headerEnding } from './tables.ts';

export const PASSWORD = 'password';

const NAME = '(?:pass(?:word|wd|[_-]?phrase|code)|pwd|secret(?:[_-]?key)?|(?<=[_.-])pass)';
const passwordKey = new RegExp(`${NAME}$`, 'i');

export const namesPassword = (key: string): boolean => passwordKey.test(key);

/** What else stands under such a name. */
const OTHER_THINGS = [
  SAMPLE_PASSWORD,
  // A variable, or a gap to fill in.
  /\$[{(]|^\$(?:[A-Z_][A-Z\d_]*|[a-z][\w:]*[a-z](?<!\d.*))$|^%\(?\w+[%)]|^%s(?:\W|$)|^[{<[].*[}>\]]$|^\([a-z ]+\)$/,
  /\bpass ?(?:word|phrase|code)s?\b|^[a-z_.-]*(?:password|secret)[a-z_.-]*$|^(.)\1+$|^\s|\[REDACTED:/i,
  /^(?:true|false|none|null|nil|undefined|string|number|boolean|bool|bytes|text|required|optional|hidden|redacted|\w+\d+Array)$/i,
  // The word itself, in a file of translations. It is also read without its accents, and with Latin look-alikes.
  /(?:^| )(?:mot de passe|passwort|kennwort|contrase[ñn]a|senha|palavra-passe|wachtwoord|l[öo]senord|passord|adgangskode|salasana|hasło|heslo|jelsz[óo]|parol[aă]|[şs]ifre|п[аa][рp][оo]ль|kata sandi|m[ậa]t kh[ẩa]u|كلمة المرور|パスワード|비밀번호)(?:$|[ .:?!])/i,
  // What tests and manuals put in a password's place.
  /^(?:test(?:ing)?|dummy|fake|sample|example|(?:test[_-]?)?pass(?:word)?)[_-]?(?:123\d{0,3})?$/i,
  // A value that is kept encrypted, or elsewhere.
  /^(?:ENC[[(]|!(?:vault|secret|Ref|Sub|env)\b|(?:op|vault):\/\/|arn:aws:|(?:npm|workspace):)/,
  // A tool such as `get_secret` has an action in a config, and the diff of an edit must show it.
  /^(?:allow|gate|deny|redact|redact_and_flag)$/i,
  // A path, or a package's version.
  /^(?:~|\.{0,2}|[a-z]:)[/\\](?:[a-z._-]*|[\w .-]+[/\\].*)$|^[~^>=]*\d+\.\d+\.[\dx]/i,
];

export const isPassword = (value: string): boolean =>
  value.length >= 4 && value.length <= 256 && !OTHER_THINGS.some((one) => one.test(value));

/** Without quotes, a value may also be code or the start of a sentence. */
const CODE = /[,;({[]$|: | [|=?+] |^[&*!|>=]\w*$|^[a-z_$][\w$]*(?:\(.*\)$|\[.*\]$|(?:\??\.[a-z_$]+)+(?:$|[ ([]))/i;
const MORE_CODE = /\):$|, \w+=| [<>]=? |^[a-z_][\w.]*\([\w.]+[[(].*[)\]]$|^(?:\w+_)?hash(?:ed)?$/i;
const PROSE = / (?:the|an?|of|to|for|is|if|be|or|and|not|in|with|used?) |^(?:the|an?|your|new|await) /i;

/** A form's field is a label and a value: `{ element: "Password", text }`, `{ selector: "#pwd", value }`. */
const LABEL_KEYS = 'element label name field selector locator target placeholder id key type';
const VALUE_KEYS = 'text value input keys';
const [labelKeys, valueKeys] = [wordSet(LABEL_KEYS), wordSet(VALUE_KEYS)];
const LABEL_WORD = '(?:pass(?:word|wd|phrase|code)|pwd)';
/** What follows that word in the label of something else. */
const NOT_THE_PASSWORD = '(?![ _.-]?(?:hint|policy|reset|manager|length|strength|min|max|expir|file|path|txt|md))';
const PASSWORD_LABEL = new RegExp(String.raw`(?:${LABEL_WORD}|\bpass phrase|^pass)\d*\b${NOT_THE_PASSWORD}|密码`);

const labelsPassword = remembering((label) => {
  if (label.length > 256 || !/pass|pwd|密码/i.test(label)) return false;
  const words = label.includes('密码') ? label : wordsOf(label).join(' ');
  return PASSWORD_LABEL.test(words) && !/^(?:show|hide|remember|forgot|search)\b|^pass (?!phrase)/.test(words);
});

const isValueKey = remembering((key) => valueKeys.has(wordsOf(key).at(-1) ?? ''));
const isLabelKey = remembering((key) => labelKeys.has(wordsOf(key).at(-1) ?? ''));

const DOCUMENT_OR_COMMAND = /\n.|\$[({]| -\w|^(?=.*\S\s+\S).*[;|&`<>/]/;

/** Whether a text is typed into a field for a password. A label must not hide a document or a command from the operator. */
export function isPasswordField(text: string, key: string, holder: JsonObject | undefined): boolean {
  if (!holder || text.length > 256 || !isValueKey(key)) return false;
  for (const name in holder) {
    const label = holder[name];
    if (typeof label === 'string' && isLabelKey(name) && labelsPassword(label)) return !DOCUMENT_OR_COMMAND.test(text);
  }
  return false;
}

const isTypedPassword = (value: string) => isPassword(value) && !PROSE.test(value);

export const isLabelledPassword = (text: string, key: string, holder: JsonObject | undefined): boolean =>
  isPasswordField(text, key, holder) && isTypedPassword(text);

const COLUMN_ENDING = headerEnding('pass(?:word|wd|phrase|code)?|pwd|secret');
const namesColumn = (header: string) => namesPassword(header) && header.split(' ').length <= 3;

const passwordCells = (text: string): Finding[] =>
  cellsUnder(text, COLUMN_ENDING, namesColumn)
    .filter(({ start, end }) => isTypedPassword(text.slice(start, end)))
    .map((cell) => ({ family: 'personal', kind: PASSWORD, isCell: true, ...cell }));

const anchors = ['pass', 'pwd', 'secr'];
const ASSIGNED = String.raw`${NAME}\\?["']?[ \t]{0,8}(?::|=>?)[ \t]{0,8}`;
const FIRST_IN_LINE = String.raw`(?<=(?:^|\n|\\n)[ \t-]{0,40}(?:export )?[\w.-]{1,80})`;
const END_OF_LINE = String.raw`(?=[ \t]{0,8}(?:$|[\r\n]|\\[rn]|"[,}\]])| {1,40}#)`;

const pattern = (source: string, accept = isPassword): Pattern => ({
  kind: PASSWORD,
  anchors,
  regex: new RegExp(source, 'i'),
  accept,
});

const anyOf = (keys: string) => `(?:${keys.replaceAll(' ', '|')})`;
const LABEL = `${LABEL_WORD}${NOT_THE_PASSWORD}`;

/** A field in JSON text, with its label before or after its value. */
function jsonFields(quote: string, character: string): Pattern[] {
  const label = String.raw`${anyOf(LABEL_KEYS)}${quote}: ?${quote}[^"\n]{0,80}`;
  const value = `${quote}${anyOf(VALUE_KEYS)}${quote}: ?${quote}((?:${character}){4,256})${quote}`;
  return [
    pattern(`${LABEL}(?<=${label})[^{}]{1,300}?${value}`, isTypedPassword),
    pattern(`${LABEL}(?<=${label})(?<=${value}[^{}]{1,300})`, isTypedPassword),
  ];
}

const FIELDS: Pattern[] = [
  ...jsonFields('"', String.raw`[^"\\\n]|\\.`),
  ...jsonFields(String.raw`\\"`, String.raw`[^"\\\n]|\\\\\\?.`),
  ...[
    // YAML and HTML.
    String.raw`(?<=(?:name|key|label): [\w "'-]{1,80})["']?\r?\n {0,40}value: ["']?([^\r\n]{4,256}?)["']?(?=\r?\n|$)`,
    String.raw`(?<=(?:type|name|id)=\\?["'][\w-]{1,80})[^<>]{1,300}? value=\\?["']([^"'\\<>\n]{4,256})`,
    // A browser tool answers with the code that it ran, and with a snapshot of the page.
    String.raw`[^\n()]{1,80}\)(?:\.\w{1,8}\(\d?\))?\.(?:fill|type|pressSequentially)\('((?:[^'\\\n]|\\.){4,256})'`,
    String.raw`(?<=\.(?:fill|type)\('[^'\n]{1,80})[^'\n]{0,80}', ?'((?:[^'\\\n]|\\.){4,256})'`,
    String.raw`(?<=textbox \\?"[^"\n]{1,80})[^"\n]{0,80}"(?: \[[\w=]{1,32}\]){0,8}: (?:\\?")?((?:[^\r\n\\"]|\\[^rn"]){4,256})`,
  ].map((rest) => pattern(LABEL + rest, isTypedPassword)),
];

export const PASSWORDS: Pattern[] = [
  ...FIELDS,
  { ...pattern(COLUMN_ENDING.source), search: passwordCells },
  // In double quotes, in single quotes, and in JSON that is itself inside a JSON string.
  pattern(String.raw`${ASSIGNED}"(?![,:}\]]\s*["}\]])((?:[^"\\\n]|\\.){4,256})"(?!\w)`),
  pattern(String.raw`${ASSIGNED}'((?:[^'\n]|''){4,256})'(?![\w'])`),
  pattern(String.raw`${ASSIGNED}\\"((?:[^"\\\n]|\\\\\\?.){4,256})\\"(?!\w)`),
  pattern(String.raw`${NAME}\\?": ?(\d{4,32})(?=\s{0,40}[,}]|\\n)`),
  // A line of YAML, INI or `.env`.
  pattern(
    String.raw`${NAME}${FIRST_IN_LINE}[ \t]{0,40}[:=](?![=>~]{1,2} )[ \t]{0,40}([^\s"'\x60\\](?:[^"\\\r\n]|\\[^"rn]){3,128}?)${END_OF_LINE}`,
    (value) => isPassword(value) && ![CODE, MORE_CODE, PROSE].some((one) => one.test(value)),
  ),
  pattern(String.raw`${NAME}>([^<>\n]{4,256})</`),
  // Amid other text, such as a connection string or a line of a log, it must have both letters and digits.
  pattern(
    String.raw`${NAME}(?:=|: )([^\s"'\x60\\;&,(){}<>]{4,128})(?![^\s"'\\;&,}])`,
    (value) => isPassword(value) && /\d/.test(value) && /[a-z]/i.test(value) && !CODE.test(value),
  ),
];
