/** Which calls of an outside tool a grant covers. */
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { dirname, isAbsolute } from 'node:path';
import type { ToolTerms } from '../contract/operator.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { argumentsOf } from '../guard/arguments.ts';
import type { ToolTraits } from '../guard/parameters.ts';
import { isWithin, MAX_PATH, realPath, staysWithin } from '../guard/paths.ts';
import { stringify } from '../transports/json.ts';

/** A call as its server would get it. It may hold secrets, and so stays in the host. */
export interface ToolCall {
  server: string;
  tool: string;
  pin: string;
  arguments: JsonObject;
  traits: ToolTraits;
}

export interface ToolScope extends Pick<ToolCall, 'server' | 'tool' | 'pin'> {
  /** The digest of each argument that is fixed. */
  values: Map<string, string>;
  /** The arguments that the approved call had. Once one is fixed, no other may be added, since it could undo that. */
  names: string[];
  /** Resolved when the grant is given, so that no link can move it later. */
  folder?: string;
}

const MAX_VALUE_SHOWN = 80;

const digestOf = (args: JsonObject, name: string) =>
  hash('sha256', stringify(Object.hasOwn(args, name) ? [args[name]] : []));

const isFull = (path: string) => isAbsolute(path) || /^(?:~[/\\]|file:\/)/.test(path);

/** The call's paths, or why no folder can be said to hold it. */
function pathsOf({ arguments: args, traits }: ToolCall): string[] | string {
  const all = argumentsOf(args, traits);
  if (traits.executes || all.some(({ purpose }) => purpose === 'command')) return 'No folder confines a command.';
  const paths = all.flatMap(({ paths }) => paths);
  if (paths.length === 0) return 'The call names no path.';
  // The filesystem server starts one from a folder that it serves, and not from where it runs.
  return paths.every(isFull) ? paths : 'A relative path starts wherever its server chooses.';
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The nearest folder that holds all of a call's paths. */
export function folderOf(call: ToolCall): string | undefined {
  const paths = pathsOf(call);
  if (typeof paths === 'string' || paths.some(({ length }) => length > MAX_PATH)) return undefined;
  const places = paths.map((path) => realPath(path, call.traits.base));
  let [folder = ''] = places;
  if (!isFolder(folder)) folder = dirname(folder);
  while (folder !== dirname(folder) && !places.every((place) => isWithin(place, folder))) folder = dirname(folder);
  return folder;
}

/** Throws unless the terms cover the call that they are given for. */
export function scopeFor(call: ToolCall, { same, folder }: ToolTerms): ToolScope {
  const { server, tool, pin, arguments: args, traits } = call;
  const names = Object.keys(args);
  const unknown = same.find((name) => !names.includes(name));
  if (unknown !== undefined) throw new Error(`This call has no argument ${JSON.stringify(unknown)}.`);
  if (folder && !isFull(folder)) throw new Error("Give the folder's full path.");
  const values = new Map(same.map((name) => [name, digestOf(args, name)]));
  const scope = { server, tool, pin, values, names, folder: folder && realPath(folder, traits.base) };
  const outside = outsideScope(scope, call);
  if (outside) throw new Error(`Those terms do not cover this call. ${outside}`);
  return scope;
}

/** Why a call of the scope's own tool is not covered. It quotes nothing from the call. */
export function outsideScope({ pin, values, names, folder }: ToolScope, call: ToolCall): string | undefined {
  if (call.pin !== pin) return "The tool's definition has changed.";
  for (const [name, digest] of values)
    if (digestOf(call.arguments, name) !== digest) return `The argument ${name} has another value.`;
  if (values.size > 0 && Object.keys(call.arguments).some((name) => !names.includes(name)))
    return 'It has an argument that the approved call did not have.';
  if (!folder) return undefined;
  const paths = pathsOf(call);
  if (typeof paths === 'string') return paths;
  return paths.every((path) => staysWithin(path, [folder], call.traits.base))
    ? undefined
    : `A path leads outside ${folder}.`;
}

/** `shown` is the approved call's arguments without their secrets. */
export function describeScope({ server, tool, values, folder }: ToolScope, shown: JsonObject): string {
  const fixed = [...values.keys()].map((name) => {
    const value = JSON.stringify(shown[name]) ?? '';
    return `${name} = ${value.length > MAX_VALUE_SHOWN ? `${value.slice(0, MAX_VALUE_SHOWN)}…` : value}`;
  });
  const limits = [fixed.length > 0 && `with ${fixed.join(', ')}`, folder && `within ${folder}`].filter(Boolean);
  return `Calls to ${server} / ${tool} ${limits.join(', ') || 'with any arguments'}`;
}
