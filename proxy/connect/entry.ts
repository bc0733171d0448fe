/** One entry of a client's file, as the settings of a server that means the same behind Interlock. */
import { homedir } from 'node:os';
import { basename, isAbsolute, resolve, sep } from 'node:path';
import { z } from 'zod';
import { CLIENT_FOLDER } from '../../common/variables.ts';
import { connectionShape } from '../config/settings/connection.ts';
import type { KnownClient } from './clients.ts';
import { withoutSecrets } from './secret-words.ts';

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const words = z.record(z.string().regex(/^[\w.-]+$/), text).nullish();
const toolNames = z.union([z.array(z.string()), z.boolean()]).optional();
const seconds = (key: 'connect_timeout_seconds' | 'call_timeout_seconds') =>
  text.transform(Number).pipe(connectionShape[key].unwrap()).optional();
const flag = (wanted: boolean) => text.refine((given) => given.toLowerCase() === `${wanted}`).optional();

/** Anything else in an entry would be lost on the way. */
const portableEntry = z
  .strictObject({
    type: z
      .string()
      .regex(/^(?:stdio|sse|http|streamable-?http)$/i)
      .optional(),
    command: z.string().optional(),
    args: z.array(text).nullish(),
    cwd: z.string().optional(),
    url: z.string().optional(),
    env: words,
    headers: words,
    http_headers: words,
    startup_timeout_sec: seconds('connect_timeout_seconds'),
    tool_timeout_sec: seconds('call_timeout_seconds'),
    enabled: flag(true),
    disabled: flag(false),
    // These only describe it.
    description: z.unknown().optional(),
    gallery: z.unknown().optional(),
    version: z.unknown().optional(),
    autoApprove: toolNames,
    alwaysAllow: toolNames,
  })
  .refine(({ command, url }) => !command !== !url, { path: ['command'] });

/** Where an entry comes from. */
export interface EntryOrigin {
  client: Pick<KnownClient, 'fillsVariables' | 'fillsTilde'>;
  /** The folder of the project that it belongs to. An entry for all projects has none. */
  project?: string;
}

/**
 * `docker run -e NAME` hands on a variable that the client's own environment has. A server inherits no such variable
 * from Interlock, so its entry must name it. One that is not set here is left out, or the server would not start.
 */
function forwardedBy(args: string[], env: object): Record<string, string> {
  const names = args.flatMap((arg, at) =>
    ['-e', '--env'].includes(args[at - 1] ?? '') ? arg : (/^--env=(\w+)$/.exec(arg)?.[1] ?? []),
  );
  const inherited = names.filter((name) => /^\w+$/.test(name) && !Object.hasOwn(env, name) && process.env[name]);
  return Object.fromEntries(inherited.map((name) => [name, `\${${name}}`]));
}

const REFERENCE = /\$\{([^}]{1,4096})\}/g;

/** Fills in the client's variables that are the same whenever it starts the server. */
function withFolders(given: string, { project }: EntryOrigin): string {
  const known = new Map([
    ...['HOME', 'USERPROFILE', 'userHome'].map((name) => [name, homedir()] as const),
    ...['workspaceFolder', 'CLAUDE_PROJECT_DIR'].map((name) => [name, project] as const),
    ...['pathSeparator', '/'].map((name) => [name, sep] as const),
    ['workspaceFolderBasename', project && basename(project)],
  ]);
  return given.replace(REFERENCE, (whole, name: string) => known.get(name.replace(/^env:|:-.*/gs, '')) ?? whole);
}

/**
 * The settings only refer to values that may be secrets: `saved` is what to keep for all clients, and `passedOn` what
 * this client must fill in. `isTaken` tells which variables exist.
 */
export function translateEntry(
  server: string,
  entry: unknown,
  source: EntryOrigin,
  isTaken: (name: string) => boolean,
) {
  const { data, error } = portableEntry.safeParse(entry);
  if (!data) {
    const [issue] = error.issues;
    const key = String((issue?.code === 'unrecognized_keys' ? issue.keys[0] : issue?.path[0]) ?? 'entry');
    return { problem: /^(?:en|dis)abled$/.test(key) ? 'it is turned off' : `its "${key}" has no equivalent here` };
  }
  const [saved, passedOn]: [Record<string, string>, Record<string, string>] = [{}, {}];
  const keep = (store: Record<string, string>, key: string, value: string) => {
    const named = (infix = '') => `INTERLOCK_${server}${infix}_${key}`.toUpperCase().replace(/\W/g, '_');
    let name = named();
    for (let number = 2; isTaken(name) || name in saved || name in passedOn; number++) name = named(`_${number}`);
    store[name] = value;
    return `\${${name}}`;
  };
  const { fillsVariables, fillsTilde } = source.client;
  const table = (values: Record<string, string>) =>
    Object.entries(values).map(([key, given]) => {
      const value = withFolders(given, source);
      return [key, keep(fillsVariables && value.includes('${') ? passedOn : saved, key, value)];
    });
  const word = (given: string) => {
    const filled = withFolders(fillsTilde ? given.replace(/^~(?=$|[/\\])/, () => homedir()) : given, source);
    return fillsVariables ? filled.replace(REFERENCE, (reference) => keep(passedOn, 'VALUE', reference)) : filled;
  };
  const safeWord = (given: string, previous = '') =>
    withoutSecrets(word(given), previous, (secret) => keep(saved, 'SECRET', secret));

  const [args, ownEnv] = [data.args ?? [], data.env ?? {}];
  const env = { ...forwardedBy(args, ownEnv), ...Object.fromEntries(table(ownEnv)) };
  const headers = Object.fromEntries(table({ ...data.headers, ...data.http_headers }));
  const url = data.url && safeWord(data.url);
  if (!connectionShape.url.safeParse(url || undefined).success)
    return { problem: 'its "url" does not begin with an http or https address' };
  const settings = {
    cmd: data.command ? [safeWord(data.command), ...args.map((arg, at) => safeWord(arg, args[at - 1]))] : undefined,
    url: url || undefined,
    cwd: data.command ? folderOf(word(data.cwd ?? ''), source) : undefined,
    env: Object.keys(env).length ? env : undefined,
    headers: Object.keys(headers).length ? headers : undefined,
    connect_timeout_seconds: data.startup_timeout_sec,
    call_timeout_seconds: data.tool_timeout_sec,
  };
  const autoApproved = [data.autoApprove, data.alwaysAllow].flatMap((tools) => (tools === true ? '*' : tools || []));
  return { settings, saved, passedOn, autoApproved };
}

/** A client starts a project's server in the project, and any other where it would start Interlock. */
function folderOf(cwd: string, { project }: EntryOrigin): string {
  if (isAbsolute(cwd) || cwd.startsWith('${')) return cwd;
  return project ? resolve(project, cwd) : `\${${CLIENT_FOLDER}}${cwd && `/${cwd}`}`;
}
