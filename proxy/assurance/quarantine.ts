import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import type { StatePaths } from '../config/locate.ts';
import { Operators } from '../operators/operators.ts';
import { versionOf } from '../pins/fingerprint.ts';
import { Pins } from '../pins/pins.ts';
import type { Checks } from '../policy/checks.ts';
import { type Database, isDamage, openSqlite } from '../store/sqlite.ts';
import { recoverState } from '../store/state.ts';
import { inScratch, type Offering } from './inventory.ts';
import { labelOf } from './tools.ts';

/** The tools that a host would quarantine now, as found by the real pins on a copy of their store. */
export function quarantineIn(paths: StatePaths, offerings: Offering[], checks: Checks): Promise<Set<string>> {
  return withCopyOfPins(paths, (pins) => {
    const blocked = offerings.flatMap(({ name: server, tools: definitions }) => {
      const tools = definitions.map(versionOf);
      const builtin = checks.config.settings.servers[server]?.builtin !== undefined;
      pins.observe({
        server,
        tools,
        abilities: [],
        builtin,
        conceal: checks.conceal,
        findingIn: (one) => checks.findingIn(one),
        offeredElsewhere: () => false,
      });
      return tools
        .filter((one) => !pins.trusts(server, one))
        .map((one) => labelOf({ server, tool: one.definition.name }));
    });
    return new Set(blocked);
  });
}

/** The tools of each server that has pins, approved or waiting, as of the last time that it ran. */
export async function pinnedOfferings(paths: StatePaths): Promise<Offering[]> {
  if (!existsSync(paths.state)) return [];
  return withCopyOfPins(paths, (pins) => {
    const offerings = new Map<string, Offering>();
    for (const { server, tool, status, change } of pins.views()) {
      const offering = offerings.get(server) ?? { name: server, tools: [], prompts: [], resources: [] };
      const definition = pins.pinnedDefinition(server, tool) ?? change?.offered;
      if (definition && status !== 'removed') offering.tools.push(definition);
      offerings.set(server, offering);
    }
    return [...offerings.values()];
  });
}

export const operatorsIn = (paths: StatePaths) =>
  withCopyOfState(paths, (state) => {
    // It is only read, and so is given no log.
    const { required, named } = new Operators(paths, state, undefined as never, ignore).view();
    return { required, named: named.map(({ name, fingerprint }) => ({ name, fingerprint })) };
  });

const ignore = () => {};

const withCopyOfPins = <Result>(paths: StatePaths, work: (pins: Pins) => Result) =>
  withCopyOfState(paths, (state) => work(new Pins(state, ignore, ignore)));

function withCopyOfState<Result>(paths: StatePaths, work: (state: Database) => Result): Promise<Result> {
  return inScratch(async (folder) => {
    const copy = join(folder, 'state.db');
    if (existsSync(paths.state)) await copyStore(paths.state, copy);
    const { state } = recoverState({ state: copy, log: paths.log });
    try {
      return work(state);
    } finally {
      state.close();
    }
  });
}

async function copyStore(from: string, to: string): Promise<void> {
  const original = openSqlite(from, { fileMustExist: true });
  try {
    await original.backup(to);
  } catch (error) {
    if (!isDamage(error)) throw error;
    copyFileSync(from, to);
  } finally {
    original.close();
  }
}
