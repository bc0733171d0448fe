import { type Document, isMap, isScalar, parseDocument, type YAMLMap } from 'yaml';
import { z } from 'zod';
import { referencesIn } from '../../common/variables.ts';
import { parseConfig } from '../config/load.ts';
import { connectionShape } from '../config/settings/connection.ts';
import { withLineFeeds } from '../config/yaml.ts';
import type { Connected } from '../contract/connect.ts';
import type { JsonObject } from '../contract/rpc.ts';

const words = z
  .record(z.string().regex(/^[\w.-]+$/), z.union([z.string(), z.number(), z.boolean()]).transform(String))
  .optional();
/** Only the client can fill in its own variables. */
const isLiteral = (text: string) => !text.includes('${');
const literal = z.string().refine(isLiteral);

/** An entry that means the same behind Interlock. Anything else in it would be lost on the way. */
const portableEntry = z
  .strictObject({
    type: z.enum(['stdio', 'http', 'streamable-http']).optional(),
    command: literal.optional(),
    args: z.array(literal).optional(),
    cwd: literal.optional(),
    url: literal.pipe(z.url({ protocol: /^https?$/ })).optional(),
    env: words,
    headers: words,
    http_headers: words,
    startup_timeout_sec: connectionShape.connect_timeout_seconds.unwrap().optional(),
    tool_timeout_sec: connectionShape.call_timeout_seconds.unwrap().optional(),
    enabled: z.literal(true).optional(),
    disabled: z.literal(false).optional(),
  })
  .refine(({ command, url }) => !command !== !url, { path: ['command'] });

/**
 * `docker run -e NAME` hands on a variable that the client's own environment has. A server inherits no such variable
 * from Interlock, so its entry must name it. One that is not set here is left out, or the server would not start.
 */
function forwardedBy({ args = [], env = {} }: z.output<typeof portableEntry>): Record<string, string> {
  const names = args.flatMap((arg, at) =>
    ['-e', '--env'].includes(args[at - 1] ?? '') ? arg : (/^--env=(\w+)$/.exec(arg)?.[1] ?? []),
  );
  const inherited = names.filter((name) => /^\w+$/.test(name) && !Object.hasOwn(env, name) && process.env[name]);
  return Object.fromEntries(inherited.map((name) => [name, `\${${name}}`]));
}

/** The config's table of servers, in whatever letter case it is named. */
function serversIn(config: Document): YAMLMap {
  const keys = isMap(config.contents) ? config.contents.items.map(({ key }) => isScalar(key) && key.value) : [];
  const key = keys.find((one) => `${one}`.trim().toLowerCase() === 'servers') ?? 'servers';
  if (!isMap(config.get(key))) config.set(key, config.createNode({}));
  return config.get(key) as YAMLMap;
}

/**
 * Adds a client's servers to a config's text, gated. The values of their variables and headers may be secrets, so the
 * config only refers to them: `saved` is what to keep for all clients, and `passedOn` what this client must fill in.
 */
export function importServers(path: string, text: string, entries: JsonObject, takenVariables: string[]) {
  const serversOf = (yaml: string) => Object.keys(parseConfig(path, yaml, z.looseObject({})).settings.servers);
  const names = serversOf(text);
  const config = parseDocument(withLineFeeds(text), { merge: true });
  const servers = serversIn(config);
  const outcome: Pick<Connected, 'imported' | 'skipped'> = { imported: [], skipped: [] };
  const [saved, passedOn]: [Record<string, string>, Record<string, string>] = [{}, {}];
  const taken = new Set([...takenVariables, ...referencesIn(text), 'INTERLOCK_TELEGRAM_TOKEN']);

  for (const [name, entry] of Object.entries(entries)) {
    const server = name
      .replace(/[^A-Za-z0-9_-]/g, '_')
      .slice(0, 32)
      .replace(/^(?:__proto__)?$/, 'server');
    const { data, error } = portableEntry.safeParse(entry);
    if (!data || names.includes(server)) {
      const [issue] = error?.issues ?? [];
      const key = issue?.code === 'unrecognized_keys' ? issue.keys[0] : issue?.path[0];
      outcome.skipped.push({
        name,
        reason: data
          ? 'the config already has a server of that name'
          : `its "${String(key ?? 'entry')}" has no equivalent here`,
      });
      continue;
    }
    const referenced = (values: Record<string, string> = {}) => {
      const references = Object.entries(values).map(([key, value]) => {
        let variable = `INTERLOCK_${server}_${key}`.toUpperCase().replace(/\W/g, '_');
        while (taken.has(variable)) variable += '_';
        taken.add(variable);
        (isLiteral(value) ? saved : passedOn)[variable] = value;
        return [key, `\${${variable}}`];
      });
      return references.length ? Object.fromEntries(references) : undefined;
    };
    const env = { ...forwardedBy(data), ...referenced(data.env) };
    const settings = {
      cmd: data.command && [data.command, ...(data.args ?? [])],
      url: data.url,
      cwd: data.cwd,
      env: Object.keys(env).length ? env : undefined,
      headers: referenced({ ...data.headers, ...data.http_headers }),
      connect_timeout_seconds: data.startup_timeout_sec,
      call_timeout_seconds: data.tool_timeout_sec,
      default_action: 'gate',
    };
    servers.set(server, config.createNode(settings));
    names.push(server);
    outcome.imported.push(name);
  }
  const configText = config.toString({ lineWidth: 0 });
  const written = serversOf(configText);
  if (!names.every((name) => written.includes(name)))
    throw new Error(`The servers of ${path} come from an alias, which cannot be edited safely. Add these by hand.`);
  return { ...outcome, saved, passedOn, configText };
}
