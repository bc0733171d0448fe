/** People's passwords. They have no shape, so only the name that they stand under gives them away. */
import type { Pattern } from './patterns.ts';
import { SAMPLE_PASSWORD } from './secrets.ts';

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

export const PASSWORDS: Pattern[] = [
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
