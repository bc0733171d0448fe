import { type Document, isMap, isScalar, type YAMLMap } from 'yaml';
import { z } from 'zod';
import { CLIENT_FOLDER, referencesIn } from '../../common/variables.ts';
import { parseConfig } from '../config/load.ts';
import type { Settings } from '../config/schema.ts';
import { keepingLayout, readYaml } from '../config/yaml-layout.ts';
import type { Connected } from '../contract/connect.ts';
import { type EntryOrigin, translateEntry } from './entry.ts';

const MAX_NAME = 32;

/** A server in a client's file. */
export interface ClientServer extends EntryOrigin {
  /** Its name, and its project if the file has several. */
  label: string;
  /** The keys that lead to its entry. The last is its name. */
  path: string[];
  entry: unknown;
  turnedOff?: boolean;
}

export const settingsOf = (path: string, text: string): Settings => parseConfig(path, text, z.looseObject({})).settings;

/** The config's text after `edit` has changed its table of servers, in whatever letter case that is named. */
export function withServers(text: string, edit: (servers: YAMLMap, config: Document) => void): string {
  const config = readYaml(text);
  const keys = isMap(config.contents) ? config.contents.items.map(({ key }) => isScalar(key) && key.value) : [];
  const key = keys.find((one) => `${one}`.trim().toLowerCase() === 'servers') ?? 'servers';
  if (!isMap(config.get(key))) config.set(key, config.createNode({}));
  edit(config.get(key) as YAMLMap, config);
  return keepingLayout(text, config);
}

export function freeName(wanted: string, taken: string[]): string {
  let name = wanted;
  for (let number = 2; taken.includes(name); number++)
    name = `${wanted.slice(0, MAX_NAME - 1 - `${number}`.length)}-${number}`;
  return name;
}

const plainName = ({ path }: ClientServer) =>
  `${path.at(-1)}`
    .replace(/[^A-Za-z0-9_-]/g, '_')
    .slice(0, MAX_NAME)
    .replace(/^(?:__proto__)?$/, 'server');

/** Adds a client's servers to a config's text. `renames` gives the names that the user chose, by label. */
export function importServers(
  path: string,
  text: string,
  found: ClientServer[],
  takenVariables: string[],
  renames: Record<string, string> = {},
) {
  const { servers: present, mode } = settingsOf(path, text);
  const names = Object.keys(present);
  // The other modes would refuse all of their calls, or check none.
  const gate = mode === 'ask' ? {} : { default_action: 'gate' };
  const taken = new Set([...takenVariables, ...referencesIn(text), 'INTERLOCK_TELEGRAM_TOKEN', CLIENT_FOLDER]);
  const chosen = new Map(Object.entries(renames));
  for (const [label, name] of chosen) {
    if (!found.some((one) => one.label === label)) throw new Error(`The client has no server "${label}" to rename.`);
    if (!/^[A-Za-z0-9_-]{1,32}$/.test(name) || name === '__proto__')
      throw new Error(`"${name}" cannot name a server. Use 1 to 32 letters, digits, "_" or "-".`);
    if (names.includes(name)) throw new Error(`The name "${name}" is taken. Choose another for ${label}.`);
    names.push(name);
  }
  const skipped: Connected['skipped'] = [];
  const moved = found.flatMap((one) => {
    const clashes = !chosen.has(one.label) && names.includes(plainName(one));
    const server =
      chosen.get(one.label) ??
      (clashes ? freeName(plainName(one), [...names, ...found.map(plainName)]) : plainName(one));
    const translated = translateEntry(server, one.entry, one, (name) => taken.has(name));
    if (one.turnedOff || !translated.settings) {
      skipped.push({ name: one.label, reason: translated.problem ?? 'it is turned off' });
      return [];
    }
    names.push(server);
    for (const name of Object.keys({ ...translated.saved, ...translated.passedOn })) taken.add(name);
    return { ...one, ...translated, settings: { ...translated.settings, ...gate }, server, clashes };
  });
  const configText = withServers(text, (servers, config) => {
    for (const { server, settings } of moved) servers.set(server, config.createNode(settings));
  });
  const [before, after] = [text, configText].map((yaml) => Object.keys(settingsOf(path, yaml).servers).length);
  if (after !== (before ?? 0) + moved.length)
    throw new Error(`The servers of ${path} come from an alias, which cannot be edited safely. Add these by hand.`);
  return { moved, skipped, configText };
}

export type Moved = ReturnType<typeof importServers>['moved'][number];
