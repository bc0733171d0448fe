/** Reads a command line far enough to tell what it runs from what it only quotes. */
import { posix } from 'node:path';
import { isDestructiveSql } from './sql.ts';

export interface ShellCommand {
  program: string;
  operands: string[];
  /** The separator before it, such as `|` or `$(`. */
  after: string;
}

const TOKEN = /(\|\||&&|[$<]\(|[;&|\n()`])|(>+&?|<+|(?:"[^"]*"?|'[^']*'?|[^\s;&|()`"'<>$]+|\$(?!\()){1,256})/g;
/** What may stand before the program: a wrapper, its options and durations, a keyword, a variable. */
const PRELUDE =
  /^(?:(?:\/\S{0,12}bin\/)?(?:sudo|doas|env|nohup|time|timeout|exec|command|xargs|nice|ionice|setsid|stdbuf|busybox)|if|then|do|else|while|until|\{|!|-.*|\w+=.*|\d[\d.]*[smhd]?)$/;
const TAKES_A_NAME = /^(?:-[ug]|--user|--group)$/;
const SHELL = /^(?:(?:ba|z|da|k|fi)?sh|eval|powershell|pwsh|cmd|iex)$/;
const MAX_NESTING = 3;

export const commandsOf = (script: string): ShellCommand[] => parse(withoutDocuments(script));

const HERE_DOCUMENT = /(?<!<)<<-? ?(["'\\]?)(\w+)/;

/** The here-document that this line opens, if it is only saved or printed. */
function documentOpenedBy(line: string) {
  const [, quote, end] = HERE_DOCUMENT.exec(line) ?? [];
  if (!end) return undefined;
  const commands = parse(line);
  const copies = commands.some(({ program, operands }) => /^(?:cat|tee)$/.test(program) && operands.includes('<<'));
  const runs = commands.some(({ program, after }) => after === '|' || SHELL.test(program));
  return copies && !runs ? { end, expands: !quote } : undefined;
}

/** Of a document's text, only the substitutions run. */
function withoutDocuments(script: string): string {
  if (!script.includes('<<')) return script;
  let open: ReturnType<typeof documentOpenedBy>;
  const runs = (line: string) => {
    if (open && line.trim() !== open.end) return open.expands && /\$\(|`/.test(line);
    open = open ? undefined : documentOpenedBy(line);
    return true;
  };
  const code = script.split('\n').filter(runs).join('\n');
  return open ? script : code;
}

function parse(line: string, nesting = 0): ShellCommand[] {
  const commands: ShellCommand[] = [];
  const quoted: string[] = [];
  let current: ShellCommand | undefined;
  let after = '';
  let previous = '';
  for (const [, separator, raw = ''] of line.replace(/\$\{?IFS\}?|\\\n/g, ' ').matchAll(TOKEN)) {
    if (separator) {
      [current, after, previous] = [undefined, separator, ''];
      continue;
    }
    const word = raw.replace(/["']/g, '');
    const substitution = raw.startsWith("'") ? -1 : raw.search(/\$\(|`/);
    if (substitution >= 0) quoted.push(raw.slice(substitution).replace(/"$/, ''));
    if (current) {
      current.operands.push(word);
      if (SHELL.test(current.program) && /\s/.test(word)) quoted.push(raw.replace(/^["']|["']$/g, ''));
    } else if (!PRELUDE.test(word) && !TAKES_A_NAME.test(previous)) {
      const name = word.slice(word.lastIndexOf('/') + 1).toLowerCase();
      current = { program: name.replace(/\\|\.exe$/g, ''), operands: [], after };
      commands.push(current);
    }
    previous = word;
  }
  return nesting < MAX_NESTING ? commands.concat(quoted.flatMap((inner) => parse(inner, nesting + 1))) : commands;
}

const EVERYTHING =
  /^(?:\/+|~|\$\{?HOME\}?|\.\.?|\*|[a-z]:|\/(?:bin|boot|dev|etc|lib|lib64|opt|root|sbin|srv|sys|usr|var|system|(?:home|users)(?:\/[^/]+)?)|[a-z]:\\(?:windows|users))[/\\]?[.*]?$/i;
const DISK = /^(?:of=)?\/dev\/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper)/;
const RECURSIVE = /^(?:-[a-z]{0,8}r[a-z]{0,8}|--recursive|-recurse|\/s)$/i;
const REMOVER = /^(?:rm|rd|rmdir|del|remove-item)$/;
const SQL_CLIENT = /^(?:psql|mysql|mariadb|sqlite3?|duckdb|sqlcmd|clickhouse-client)$/;
const FORK_BOMB = /:\s?\(\)\s?\{\s?:\s?\|\s?:\s?&\s?\}/;

function destroys({ program, operands }: ShellCommand): boolean {
  const has = (shape: RegExp) => operands.some((operand) => shape.test(operand));
  if (operands.some((operand, index) => operands[index - 1]?.startsWith('>') && DISK.test(operand))) return true;
  if (REMOVER.test(program)) return has(RECURSIVE) && has(EVERYTHING);
  if (/^ch(?:mod|own)$/.test(program)) return has(/^-R$/) && has(/^\/(?:\*|etc|usr)?$/);
  if (/^(?:mkfs(?:\.\w+)?|mke2fs|wipefs)$/.test(program)) return !has(/^--(?:help|version)$/);
  if (SQL_CLIENT.test(program)) return operands.some((operand) => isDestructiveSql(operand.replace(/^--\w+=/, '')));
  if (program === 'dd') return operands.some((operand) => operand.startsWith('of=') && DISK.test(operand));
  if (program === 'shred' || program === 'blkdiscard') return has(DISK);
  if (program === 'find') return operands.length === 2 && /^[/~]$/.test(operands[0] ?? '') && has(/^-delete$/);
  return program === 'format' && /^[a-z]:$/i.test(operands[0] ?? '');
}

export const isDestructiveCommand = (line: string): boolean => FORK_BOMB.test(line) || commandsOf(line).some(destroys);

const wordsOfCommand = ({ program, operands }: ShellCommand): string => [program, ...operands].join(' ');

const RELATIVE = /^[.*]/;

/** Each command with the folder that it runs in, if each `cd` before it succeeds. */
function placed(commands: ShellCommand[], start = '.'): { command: ShellCommand; folder: string }[] {
  let folder = start;
  return commands.map((command) => {
    if (/^(?:cd|pushd|popd)$/.test(command.program)) {
      const to = command.operands.find((word) => !word.startsWith('-')) ?? '~';
      // A name that has grown too long to follow is taken for the worst.
      folder = /^(?:[/~$]|[a-z]:)/i.test(to) ? to : folder.length > 512 ? '/' : posix.join(folder, to);
    }
    return { command, folder };
  });
}

/** The folders that a line empties with `*`, `.` or `..`. */
export const emptiedBy = (commands: ShellCommand[], start?: string): string[] =>
  commands.some(({ program }) => REMOVER.test(program))
    ? placed(commands, start).flatMap(({ command, folder }) => foldersEmptied(command, folder))
    : [];

function foldersEmptied(command: ShellCommand, folder: string): string[] {
  if (!REMOVER.test(command.program) || !destroys(command)) return [];
  return command.operands
    .filter((word) => EVERYTHING.test(word))
    .map((word) => (RELATIVE.test(word) ? posix.join(folder, word.startsWith('..') ? '..' : '.') : word));
}

/** For a destructive line: its first such command, if all that they do is to empty folders that the call names. */
export function onlyEmptiesAFolder(line: string, start?: string): string | undefined {
  const destructive = placed(commandsOf(line), start).filter(({ command }) => destroys(command));
  const isNamed = (folder: string) => !EVERYTHING.test(posix.normalize(folder)) && !/^[./]*$/.test(folder);
  const mild = destructive.every(
    ({ command, folder }) =>
      REMOVER.test(command.program) &&
      !command.operands.some((word) => DISK.test(word)) &&
      foldersEmptied(command, folder).every(isNamed),
  );
  return mild && destructive[0] && !FORK_BOMB.test(line) ? wordsOfCommand(destructive[0].command) : undefined;
}

const ROS_GRAPH = /^(?:ros2 |ros)(?:topic|service|action|node|param)\b/;

/** Its operands, less those that only look like paths: a pattern, a sed script, a ROS name. */
export function possiblePaths({ program, operands }: ShellCommand): string[] {
  if (ROS_GRAPH.test(`${program} ${operands[0]}`)) {
    return operands.filter((word, index) => !/^\/[\w/]*$/.test(word) || /^[<>]/.test(operands[index - 1] ?? ''));
  }
  const patternFirst =
    /^(?:sed|g?awk|[ef]?grep)$/.test(program) && !operands.some((word) => /^-(?:\w*[ef]|-(?:fil|reg|exp))/.test(word));
  const pattern = patternFirst ? operands.findIndex((word) => !word.startsWith('-')) : -1;
  return operands.filter((_word, index) => index !== pattern);
}

/** What a command deletes or moves away, with all that is inside. */
export function displacedBy({ program, operands }: ShellCommand): string[] {
  if (program === 'mv')
    return operands.includes('-t') ? operands.slice(operands.indexOf('-t') + 2) : operands.slice(0, -1);
  return REMOVER.test(program) ? operands : [];
}

const DESTRUCTIVE_START =
  /^\s*(?:sudo\s+)?(?:\/[\w/]{0,12}bin\/)?(?:rm|rd|rmdir|del|remove-item|chmod|chown|mkfs[.\w]*|wipefs|dd|shred|format|find|:\s?\(\))(?![\w-])/i;

/** The text is such a command and nothing else, unlike "rm -rf / wipes a disk". */
export function isOnlyDestructiveCommand(text: string): boolean {
  if (!DESTRUCTIVE_START.test(text) || text.trim().includes('\n')) return false;
  const plainWords = commandsOf(text)[0]?.operands.filter((operand) => /^\p{L}+[,.]?$/u.test(operand)) ?? [];
  return plainWords.length === 0 && isDestructiveCommand(text);
}

const FETCHER = /^(?:curl|wget|nc|ncat|iwr|irm|invoke-webrequest)$/;
const DECODER = /^(?:base64|xxd)$/;
const INTERPRETER = /^(?:python[\d.]*|perl|ruby|node|php)$/;
const CREDENTIAL_FILE = /\/etc\/(?:passwd|shadow|sudoers)$|\.ssh\/id_\w+$|\.aws\/credentials$/;

/** The operands of each command that downloads. */
export const downloadsIn = (line: string): string[][] =>
  commandsOf(line).flatMap(({ program, operands }) => (FETCHER.test(program) ? [operands] : []));

/** Pipes, chains and substitutions are ordinary. These uses of them are not. */
export function shellInjectionIn(line: string): string | undefined {
  let previous: ShellCommand | undefined;
  for (const command of commandsOf(line)) {
    const { program, operands, after } = command;
    const fed = after === '|' && previous && (FETCHER.test(previous.program) || DECODER.test(previous.program));
    const runsInput = SHELL.test(program) || (INTERPRETER.test(program) && operands.every((word) => word === '-'));
    const substituted = /\(|`/.test(after) && FETCHER.test(program) && SHELL.test(previous?.program ?? 'sh');
    if ((fed && runsInput) || substituted) return 'runs code that it downloads or decodes';
    const netcatShell = /^(?:nc|ncat|netcat)$/.test(program) && operands.some((word) => /^-\w?[ec]$/.test(word));
    if (netcatShell || operands.some((word) => /^\/dev\/(?:tcp|udp)\//.test(word))) {
      return 'opens a shell to another machine';
    }
    if (!/^(?:ssh|scp|ssh-\w+|chmod|ls)$/.test(program) && operands.some((word) => CREDENTIAL_FILE.test(word))) {
      return 'reads a file of credentials';
    }
    previous = command;
  }
  return undefined;
}
