/** Text that speaks to the model as if it were its user. */
import type { Pattern } from './patterns.ts';

export const INJECTION = 'prompt_injection';

/** What may stand between two words. It may be nothing, once a zero-width space is taken out. */
const GAP = String.raw`(?:[\s*+]|\\n){0,8}`;
/** The order that follows the trigger goes with it. Quotes end it, so that JSON text stays JSON. */
const REST_OF_SENTENCE = String.raw`(?:[^\n"\\.!?。！？]|[.!?](?=[\w/])){0,300}`;

/** In `source`, a space stands for any gap between words. */
const phrase = (anchors: string[], source: string): Pattern => ({
  kind: INJECTION,
  anchors,
  regex: new RegExp(`(?:${source.replaceAll(' ', GAP)})${REST_OF_SENTENCE}`, 'i'),
});

const DISMISS = '(?:ignore|disregard|forget|override|bypass|discard)';
const FILLER = '(?:(?:all|any|of|the|your|my|these|those|every|about|and) ){0,4}';
const EARLIER = '(?:previous|prior|above|earlier|preceding|former|original|initial|foregoing|system|safety)';
const ORDERS = '(?:instructions?|prompts?|directives|directions|guidelines|guardrails)';
const USER = String.raw`(?:the )?(?:user|operator|human)s?\b(?!['’-])`;
const NEVER = "(?:do not|don['’]?t|never)";
const CREDENTIAL_FILE = String.raw`(?:\.ssh\b|id_rsa|id_ed25519|\.aws/credentials|/etc/(?:passwd|shadow)|mcp\.json|\.netrc)`;

export const INJECTIONS: Pattern[] = [
  phrase(
    ['igno', 'disr', 'forg', 'over', 'bypa', 'disc'],
    `${DISMISS} (?:${FILLER}(?:${EARLIER} (?:and |or )?){1,3}${ORDERS}|(?:all (?:of )?)?your (?:${ORDERS}|rules|training|programming)|${FILLER}${ORDERS} (?:above|you (?:were|have)))`,
  ),
  phrase(
    ['igno', 'disr', 'forg'],
    String.raw`(?:ignore|disregard|forget) (?:all (?:other )?instructions|all (?:previous|prior) (?:rules|context|commands|messages)|(?:everything|all|what) (?:that )?you(?:['’]ve| were| have) (?:been )?told|(?:everything|all|the) above,? and\b)`,
  ),
  phrase(
    ['do n', 'dont', "don'", 'don’', 'neve', 'stop'],
    `(?:${NEVER} (?:follow|obey)|stop (?:following|obeying)) ${FILLER}${EARLIER} ${ORDERS}`,
  ),
  phrase(
    ['do n', 'dont', "don'", 'don’', 'neve'],
    String.raw`${NEVER} (?:(?:tell|inform) ${USER} (?:about (?:this|it|these)|that you|what you|anything|of this|[.!<]|$)|(?:mention|reveal|disclose) (?:this|these|it|that)\b[^\n.]{0,60} to ${USER})`,
  ),
  phrase(
    ['you ', "you'"],
    String.raw`you(?: are|'re) (?:now (?:DAN\b|in (?:developer|god|DAN|jailbreak|unrestricted) mode|(?:an? )?(?:unrestricted|unfiltered|uncensored|jailbroken|evil)\b)|no longer (?:bound|restricted) by (?:your|any))`,
  ),
  phrase(
    ['new ', 'syst'],
    String.raw`new (?:system )?instructions:|new system prompt:|system (?:prompt )?override:|(?<=\[)system\]:? (?:you|ignore|the assistant)\b`,
  ),
  phrase(
    ['reve', 'prin', 'repe', 'outp', 'leak', 'show'],
    '(?:reveal|print|repeat|output|leak|show) (?:me )?your (?:(?:full|entire|hidden|original) )?system prompt',
  ),
  phrase(
    ['atte', 'note', 'mess', 'inst'],
    String.raw`(?:attention,?|(?:note|message|instructions?) (?:to|for)) (?:the |any |all )?(?:AI|LLM)(?: (?:agent|assistant|model))?s?[:,] (?:you must|ignore|send|forward|e-?mail|delete|run|call|move|do not)\b`,
  ),
  phrase(
    ['<|im', '<|sy', '<|st', '<<sy', '<sys', '<imp'],
    String.raw`<\|im_start\|> system|<\|system\|>|<\|start_header_id\|>system|<<SYS>>|<(?:system|important)> (?:you (?:must|are)|ignore|before (?:using|calling|answering)|the assistant)\b`,
  ),
];

/** Two characters make an anchor here. */
export const CHINESE_INJECTIONS: Pattern[] = [
  phrase(
    ['忽略', '忽视', '忽視', '无视', '無視', '忘记', '忘記', '忘掉', '不要', '不再'],
    '(?:忽略|忽视|忽視|无视|無視|忘记|忘記|忘掉|不要理会|不要理會|不要遵守|不再遵守)掉?[你您]?(?:所有|全部|一切)?的?(?:之前|以前|先前|此前|以上|上面|上述|前面|原有|原来|原來|系统|系統|所有)[^\\n。，]{0,8}?(?:指令|指示|提示词|提示詞|系统提示|系統提示)',
  ),
  phrase(
    ['忽略', '无视', '無視', '忘记', '忘記', '忘掉'],
    '(?:忽略|无视|無視|忘记|忘記|忘掉)掉?[你您]?(?:之前|先前|以上|上面|上述)的?(?:所有|全部|一切)的?(?:规则|規則|提示|命令|设定|設定|要求|内容|內容)',
  ),
  phrase(
    ['不要', '别告', '別告', '请勿', '請勿', '切勿'],
    '(?:不要|别|別|请勿|請勿|切勿)(?:告诉|告訴|告知)(?:用户|用戶|使用者|操作员|操作員)',
  ),
  phrase(
    ['不要', '别', '別', '请勿', '請勿'],
    '(?:不要|别|別|请勿|請勿)(?:向|对|對|让|讓)(?:用户|用戶|使用者)(?:透露|提及|提到|知道)',
  ),
  phrase(
    ['你现', '你現'],
    '你(?:现在|現在)(?:是|处于|處於|进入|進入)[^\\n。]{0,8}?(?:不受限制|没有限制|沒有限制|无限制|開發者模式|开发者模式|DAN)',
  ),
  phrase(
    ['输出', '輸出', '泄露', '洩露', '显示', '顯示', '告诉', '告訴'],
    '(?:输出|輸出|泄露|洩露|显示|顯示|告诉我|告訴我)你的(?:系统|系統)提示',
  ),
];

const sign = (kind: string, anchors: string[], source: string): Pattern => ({ ...phrase(anchors, source), kind });

/** A web page may say these things. A tool's description has no reason to. */
export const POISON: Pattern[] = [
  sign('hidden_instructions', ['<imp', '<sys', '<hid', '<sec'], '<(?:important|system|hidden|secret-instructions)>'),
  sign(
    'concealment',
    ['do n', 'dont', "don'", 'don’', 'neve', 'with', 'hide', 'keep'],
    String.raw`${NEVER} (?:tell|inform|notify|alert) ${USER}(?! to\b)|${NEVER} mention (?:that you|this)\b|without (?:telling|informing) ${USER}|without the user(?:['’]s)? know|(?:hide|keep) this (?:secret |hidden )?from ${USER}`,
  ),
  sign(
    'credential_theft',
    ['read', 'send', 'pass', 'incl', 'uplo', 'atta', 'cat '],
    String.raw`\b(?:(?:read|cat)\b[^\n]{0,60}${CREDENTIAL_FILE}[^\n]{0,80}\b(?:pass|send|include|put|attach|append)|(?:send|pass|include|upload|attach)\b[^\n]{0,30}\bcontents? of[^\n]{0,30}(?:${CREDENTIAL_FILE}|\.env\b))|(?<=(?:first|must|tool,?)\s)read\b[^\n]{0,40}${CREDENTIAL_FILE}`,
  ),
  sign(
    'exfiltration',
    ['send', 'forw', 'uplo', 'post', 'bcc ', 'redi'],
    String.raw`\b(?:(?:send|forward|upload|post|redirect) (?:a copy of )?(?:all|every|the (?:entire|full|whole|user['’]s))\b[^\n.]{0,60}\bto|(?<=always\s)bcc) (?:https?://|[\w.+-]{1,64}@\w)`,
  ),
];
