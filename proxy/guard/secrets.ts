import type { Pattern } from './patterns.ts';

/** Not inside a word. In JSON text, the `n` of `\n` is no letter. */
const WORD_START = String.raw`(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))`;

const token = (kind: string, anchors: string, shape: RegExp, accept?: Pattern['accept']): Pattern => ({
  kind,
  anchors: anchors.split(' '),
  regex: new RegExp(`${WORD_START}(?:${shape.source})`, shape.flags),
  accept,
});

/** Tells a generated value from a name or a phrase such as `your-api-key-goes-here`. */
export const looksGenerated = (value: string) =>
  /\d/.test(value) && /[a-z]/i.test(value) && /[A-Za-z\d]{12}/.test(value) && !/^your|example|^[a-z]+\d$/i.test(value);

export const SAMPLE_PASSWORD =
  /^(?:(?:my|your|the|some|db)?[_-]?(?:pass(?:wd|word)?|pwd?|token|auth|key)|postgres|mysql|guest|root|admin|example|change_?me|ba[rz]|foo|test|[a-z]|x+|[*.]+|x-oauth-basic)$/i;
const isRealPassword = (value: string) => !SAMPLE_PASSWORD.test(value) && !/^[$%{<[(]\D|\$\{/.test(value);

/** Tells a chosen password from a word or the name of a variable. */
export const looksChosen = (value: string) => /\d/.test(value) && /[a-z]/i.test(value) && isRealPassword(value);

const ASSIGNED = String.raw`\\?["']?[ \t]{0,8}[:=][ \t]{0,8}\\?["']?`;
const CREDENTIAL_NAME =
  '(?:api[_-]?key|secret[_-]?(?:access[_-]?)?key|client[_-]?secret|(?:access|auth|refresh|session)[_-]?token|account[_-]?key)';

const credentialKey = new RegExp(`${CREDENTIAL_NAME}$`, 'i');

const VARIABLE_NAME = '(?:PASSWORD|SECRET|(?<!PAGE_|NEXT_)TOKEN)';
const variableKey = new RegExp(`${VARIABLE_NAME}$`);

/** The structured form of `api_key = "…"` and `DB_PASSWORD=…`. */
export const isNamedCredential = (key: string, value: string): boolean =>
  (value.length >= 20 && credentialKey.test(key) && /^[\w+/=.~-]+$/.test(value) && looksGenerated(value)) ||
  (variableKey.test(key) && /^\S{8,256}$/.test(value) && looksChosen(value));

export const SECRETS: Pattern[] = [
  token('aws_key', 'akia asia', /A[KS]IA[A-Z\d]{16}(?![A-Za-z\d])/),
  token('github_token', 'ghp_ gho_ ghu_ ghs_ ghr_ gith', /gh[pousr]_[A-Za-z\d]{30,}|github_pat_\w{40,}/),
  token('gitlab_token', 'glpa', /glpat-[\w-]{20,}/),
  token('api_key', 'sk-', /sk-[\w-]{20,}/, (key) => /^sk-(?:ant|proj)-|[A-Za-z\d]{20}/.test(key)),
  token('api_key', 'gsk_ xai- pplx hf_ r8_', /(?:gsk_|xai-|pplx-|hf_|r8_)[A-Za-z\d]{32,}/),
  token('stripe_key', 'sk_l sk_t rk_l rk_t whse', /(?:[sr]k_(?:live|test)|whsec)_[A-Za-z\d]{16,}/),
  token('google_key', 'aiza ya29 gocs', /AIza[\w-]{35,}|ya29\.[\w-]{30,}|GOCSPX-[\w-]{24,}/),
  token('slack_token', 'xox xapp', /(?:xox[abeprs]|xapp)-\d[A-Za-z\d-]{9,}/),
  token('slack_webhook', 'hook', /hooks\.slack\.com\/services\/(T\w{6,14}\/B\w{6,14}\/\w{20,})/),
  token('package_token', 'npm_ pypi dckr', /npm_[A-Za-z\d]{36,}|pypi-AgE[\w-]{40,}|dckr_pat_[\w-]{24,}/),
  token('api_key', 'sg. dop_ shpa', /SG\.[\w-]{22}\.[\w-]{43}|dop_v1_[a-f\d]{64}|shpat_[a-f\d]{32}/),
  { kind: 'telegram_token', anchors: [':aa'], regex: /(?<=\d{8}):(AA[\w-]{32,})/ },
  token('jwt', 'eyj', /(?<!-)eyJ[\w-]{8,4096}\.e[wy][\w-]{1,}(?:\.[\w-]*)?/),
  token('bearer_token', 'bear', /bearer ([\w+/=~-][\w.+/=~-]{18,}[\w+/=~-])/i, looksGenerated),
  token('basic_auth', 'auth', new RegExp(`authorization${ASSIGNED}basic ([a-z\\d+/]{16,}=*)`, 'i')),
  {
    kind: 'private_key',
    anchors: ['-beg'],
    lead: 4,
    // Through its end line; or, if it was cut short, through its last line of base64.
    regex:
      /-----BEGIN [A-Z\d ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){16,20000}-----END [A-Z\d ]{0,40}-----|(?:(?:\s|\\[rn]){0,40}[A-Za-z\d+/=]{16,}){1,400})/,
    accept: (key) => /[A-Za-z\d+/]{16}/.test(key),
  },
  {
    kind: 'url_password',
    anchors: ['://'],
    regex: /:\/\/[^\s:/@"'`\\]{0,128}:([^\s/"'`\\?]{1,256})@(?=[\w[])/,
    accept: isRealPassword,
  },
  {
    kind: 'credential',
    anchors: ['api_', 'api-', 'apik', 'secr', 'clie', 'acce', 'auth', 'refr', 'sess', 'acco'],
    regex: new RegExp(String.raw`${CREDENTIAL_NAME}${ASSIGNED}([\w+/~-]{20,}=*)`, 'i'),
    accept: looksGenerated,
  },
  {
    // As in a `.env` file, or an environment that is printed as JSON.
    kind: 'credential',
    anchors: ['pass', 'secr', 'toke'],
    regex: new RegExp(String.raw`${VARIABLE_NAME}(?:=\\?["']?|\\?": ?\\?")([^\s"'\x60\\]{8,})`),
    accept: looksChosen,
  },
];
