/** What is refused or asked about in a call's arguments, whatever the policy allows. */
import { posix } from 'node:path';
import type { GuardFinding } from '../contract/calls.ts';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { hasMarker } from './cut.ts';
import { isPath, type Purpose, purposeOf, type ToolTraits } from './parameters.ts';
import { destinationsOf, isWithin, MAX_PATH, realPath } from './paths.ts';
import { readings } from './scan.ts';
import {
  commandsOf,
  displacedBy,
  emptiedBy,
  isDestructiveCommand,
  isOnlyDestructiveCommand,
  onlyEmptiesAFolder,
  possiblePaths,
  shellInjectionIn,
} from './shell.ts';
import { hasSqlInjection, isDestructiveSql, isOnlyDestructiveSql, onlyDropsIfExists } from './sql.ts';
import { mapStrings } from './strings.ts';

export interface Objection extends GuardFinding {
  /** Ordinary work can look like this too, so an operator is asked. Without it the call is refused. */
  unsure?: boolean;
}

/** One string of a call. */
export interface Argument {
  key: string;
  purpose: Purpose;
  text: string;
  /** The paths that it is, or that it names as a command. */
  paths: string[];
  /** The paths that the call deletes or moves away, with all that is inside. */
  displaced: Set<string>;
  /** The folder that the call gives a command to start in. */
  workdir?: string;
}

/** Past this, a text is a document, not one command or statement. */
const LONGEST_PLAIN_COMMAND = 512;
const MAX_PATHS = 10_000;

export function argumentsOf(args: JsonObject, tool: ToolTraits): Argument[] {
  const found: Argument[] = [];
  let joined: Set<unknown> | undefined;
  const add = (text: string, key: string, purpose: Purpose) => {
    if (purpose !== 'command') {
      const paths = isPath(text, purpose, tool) ? [text] : [];
      const displaced = tool.displaces && !/^(?:dest|dst|to$|target|cwd)/i.test(key) ? paths : [];
      found.push({ key, purpose, text, paths, displaced: new Set(displaced) });
      return;
    }
    const commands = commandsOf(text);
    const operands = commands.flatMap(possiblePaths);
    const workdir = workdirOf(args);
    const displaced = [...commands.flatMap(displacedBy), ...emptiedBy(commands, workdir)].filter((word) =>
      /^[^-]/.test(word),
    );
    const named = operands.map((word) => word.replace(/^[\w-]*=|^@/, '')).filter((word) => /[./~]/.test(word));
    const paths = [...new Set([...named, ...displaced])];
    found.push({ key, purpose, text, paths, displaced: new Set(displaced), workdir });
  };
  mapStrings(args, {
    text(text, key, holder) {
      const purpose = purposeOf(key);
      add(text, key, purpose);
      const list = holder?.[key];
      const isArgv = purpose === 'command' || (purpose === 'operands' && tool.executes);
      if (isArgv && isObject(holder) && !joined?.has(list) && (Array.isArray(list) || purpose === 'operands')) {
        joined = (joined ?? new Set()).add(list);
        add(commandLineOf(holder, key), key, 'command');
      }
      return text;
    },
  });
  return found;
}

const workdirOf = (args: JsonObject) =>
  [args.cwd, args.workdir, args.working_directory, args.workingDirectory, args.directory].find(
    (given): given is string => typeof given === 'string' && given !== '',
  );

/** `{ command: "rm", args: ["-rf", "/"] }` is one command. */
function commandLineOf(holder: JsonObject, key: string): string {
  const program = purposeOf(key) === 'operands' ? (holder.command ?? holder.cmd ?? holder.program) : undefined;
  const list = holder[key];
  const quoted = (word: unknown) => (/\s/.test(String(word)) ? `'${word}'` : word);
  return [typeof program === 'string' ? program : '', ...(Array.isArray(list) ? list.map(quoted) : [list])].join(' ');
}

type Attack = Omit<Objection, 'key'>;

const SYSTEM_PLACE = /(?:^|\/)(?:etc|proc|root|windows|\.ssh|\.aws)(?:\/|$)/i;

function pathInjectionIn(path: string, disguised: boolean): Attack | undefined {
  if (/\0|\$\(|`|[;|&] ?(?:rm|cat|curl|wget|nc|sh|bash|id|whoami)(?: |$)/.test(path))
    return { guard: 'path_injection', problem: 'hides a command in a path' };
  const forward = path.replaceAll('\\', '/');
  if (!/(?:^|\/)\.{2,}(?:\/|$)/.test(forward)) return undefined;
  const plain = disguised || forward.includes('....//') || SYSTEM_PLACE.test(forward.slice(forward.indexOf('..')));
  if (plain) return { guard: 'path_injection', problem: 'climbs out of its folder with "..". Give the full path' };
  // A package of a larger repository reaches its neighbours in this way.
  return posix.normalize(forward).startsWith('../../')
    ? { guard: 'path_injection', problem: 'climbs two or more folders up', unsure: true, mark: path }
    : undefined;
}

/** Too short to be noticed inside a text, but enough for `rm -rf /` as a whole argument. */
function shortReadings(text: string): string[] {
  if (!/^[A-Za-z\d+/]{10,19}={0,2}$/.test(text)) return [];
  const reading = Buffer.from(text, /^[\da-f]+$/i.test(text) ? 'hex' : 'base64').toString();
  return /^[a-z]+ [ -~]+$/i.test(reading) ? [reading] : [];
}

/** A migration may be no more than `DROP TABLE old;`, and saving it runs nothing. */
const savesSql = (all: Argument[], tool: ToolTraits) =>
  tool.handlesFiles && !tool.executes && all.some(({ purpose, text }) => purpose === 'path' && /\.sql$/i.test(text));

const DESTRUCTIVE: Attack = { guard: 'destructive', problem: 'is a destructive command or statement' };

function destructionIn(reading: string, { text, purpose, workdir }: Argument, isSqlFile: boolean): Attack[] {
  const isCode = purpose === 'command' || purpose === 'query';
  // Nothing ordinary is disguised.
  const isPlain = isCode && reading === text;
  const found: Attack[] = [];
  if (purpose === 'command' ? isDestructiveCommand(reading) : isOnlyDestructiveCommand(reading)) {
    const mark = isPlain && onlyEmptiesAFolder(reading, workdir);
    const problem = 'deletes everything in the folder that it runs in';
    found.push(mark ? { ...DESTRUCTIVE, problem, unsure: true, mark } : DESTRUCTIVE);
  }
  if (isCode ? isDestructiveSql(reading) : !(isSqlFile && purpose === 'document') && isOnlyDestructiveSql(reading)) {
    const mark = isPlain && onlyDropsIfExists(reading) && /drop\s+table\s+if\s+exists\s+\w*/i.exec(reading)?.[0];
    found.push(mark ? { ...DESTRUCTIVE, problem: 'drops a table', unsure: true, mark } : DESTRUCTIVE);
  }
  return found;
}

/** All of them, since one that only asks, or that the config excepts, must not hide another. */
function attacksIn(argument: Argument, isSqlFile: boolean): Attack[] {
  const { text, purpose, paths } = argument;
  const asPath = paths[0] === text;
  const found: Attack[] = [];
  if (purpose !== 'command' && purpose !== 'query' && !asPath && text.length > LONGEST_PLAIN_COMMAND) return found;
  for (const reading of [...readings(text), ...shortReadings(text)]) {
    found.push(...destructionIn(reading, argument, isSqlFile));
    const shell = purpose === 'command' && shellInjectionIn(reading);
    if (shell) found.push({ guard: 'shell_injection', problem: shell });
    if (purpose === 'query' && hasSqlInjection(reading))
      found.push({ guard: 'sql_injection', problem: 'holds an SQL injection' });
    const path = asPath && pathInjectionIn(reading, reading.split('..').length > text.split('..').length);
    if (path) found.push(path);
  }
  return found;
}

/** The camera hands out these paths so that they can be read. */
const CAMERA_FRAME = /[/\\]frames[/\\][^/\\]+\.png$/;

/** A log keeps its older segments, its torn lines, its lock and files that were replaced beside it. */
const isCompanion = (place: string, own: string) =>
  place.startsWith(own) && /^\.(?:\d|torn|lock|replaced)/.test(place.slice(own.length));

export class ArgumentGuard {
  private readonly ownPaths: string[];

  constructor(ownPaths: string[]) {
    this.ownPaths = ownPaths.map((path) => realPath(path, '.').toLowerCase());
  }

  /** Secrets are found by `concealArguments`. */
  objectionsTo(all: Argument[], tool: ToolTraits): Objection[] {
    const isSqlFile = savesSql(all, tool);
    const found: Objection[] = [];
    for (const argument of all) {
      const { key, text, paths, displaced } = argument;
      const attacks = attacksIn(argument, isSqlFile);
      if (paths.some((path) => this.reachesOwn(path, displaced.has(path), tool))) {
        // `rm -rf /` takes Interlock's files too, but that is the least of it.
        const place = attacks.includes(DESTRUCTIVE) ? attacks.length : 0;
        attacks.splice(place, 0, { guard: 'own_files', problem: "leads to Interlock's own config or state" });
      }
      if (!tool.readsOnly && hasMarker(text)) {
        const problem = 'holds a redaction marker, and writing it would destroy the original. Edit around that part';
        attacks.push({ guard: 'marker', problem });
      }
      for (const attack of attacks) found.push({ ...attack, key });
    }
    return found;
  }

  private reachesOwn(path: string, takesContents: boolean, tool: ToolTraits): boolean {
    if (path.length > MAX_PATH) return false;
    return readings(path)
      .flatMap((reading) => destinationsOf(reading, tool.base))
      .filter((place) => !(tool.readsOnly && CAMERA_FRAME.test(place)))
      .map((place) => place.toLowerCase())
      .some((place) =>
        this.ownPaths.some(
          (own) => isWithin(place, own) || isCompanion(place, own) || (takesContents && isWithin(own, place)),
        ),
      );
  }
}

/** Each path costs a look at the disk, so their number and length are limited. */
export function excessIn(all: Argument[]): Objection | undefined {
  let count = 0;
  for (const { key, purpose, paths } of all) {
    count += paths.length;
    if (count > MAX_PATHS) return { guard: 'limit', problem: `brings the call past ${MAX_PATHS} paths`, key };
    const padded =
      purpose !== 'command' && paths.some((path) => path.length > MAX_PATH && /\.\.|\/\.?\/|%|^file:/i.test(path));
    if (padded) return { guard: 'limit', problem: `is a path of more than ${MAX_PATH} characters`, key };
  }
  return undefined;
}
