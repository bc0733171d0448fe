/** Removes the config's own secrets, and cleans what is said outside any call, where there is nothing to refuse. */

import { filledIn, referencesIn } from '../../common/variables.ts';
import type { Settings } from '../config/schema.ts';
import { tokenVariables } from '../config/settings/approval.ts';
import { tablesOf } from '../config/variables.ts';
import { isObject } from '../contract/rpc.ts';
import { marker } from '../guard/cut.ts';
import type { Finding } from '../guard/patterns.ts';
import { redact, sparingMedia } from '../guard/redact.ts';
import { looksChosen, looksGenerated } from '../guard/secrets.ts';
import { mapStrings } from '../guard/strings.ts';
import { secretsOfDevice } from './device-secrets.ts';

const SECRET_NAME = /(?:key|token|secret|password|passwd|passphrase|authorization|cookie)$/i;
const SHORTEST_SECRET = 8;
/** The oldest are forgotten first, so that clients with ever new tokens cannot slow the host. */
const MAX_SECRETS = 1024;
const tooDeep = marker('too_deep');

export type Scrub = <Value>(value: Value) => Value;

/** A section of the cell may be a list, as its cameras are. */
const devicesOf = (cell: Settings['cell']) =>
  Object.values(cell ?? {})
    .flat()
    .filter(isObject);

/** Each name and value that the config hands to a server or a device, and each variable within those. */
function namedValues({ servers, telemetry, approval, cell }: Partial<Settings>, env: NodeJS.ProcessEnv) {
  const ofDevices = devicesOf(cell).flatMap(({ env, headers }) => [env, headers]);
  const tables = [...Object.values(servers ?? {}).flatMap(tablesOf), ...ofDevices];
  const given = [...tables, telemetry?.headers].flatMap((table) => Object.entries(table ?? {}));
  const variables = [
    ...given.flatMap(([, text]) => referencesIn(`${text}`)),
    ...(approval ? tokenVariables(approval) : []),
  ];
  const filled = (text: unknown) => filledIn(`${text}`, (name) => env[name] ?? '');
  return [
    ...given.map(([name, text]) => ({ name, value: filled(text) })),
    ...variables.map((name) => ({ name, value: env[name] ?? '' })),
  ];
}

function remover(secrets: string[]): Scrub {
  if (secrets.length === 0) return (value) => value;
  // A secret that begins with another must not leave its end behind.
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  const without = (given: string) =>
    given.length < SHORTEST_SECRET
      ? given
      : longestFirst.reduce((so, secret) => so.replaceAll(secret, marker('credential')), given);
  const visitor = { text: sparingMedia(without), key: without, tooDeep };
  return (value) => mapStrings(value, visitor);
}

/** Values that a config itself calls secrets, whatever they look like. */
export class KnownSecrets {
  /** Each spelling, and whether nothing but the secret is likely to be spelt so. */
  private readonly distinctive = new Map<string, boolean>();
  private withoutAll = remover([]);
  /** For calls and results, where `SORT_KEY: created_at` must not cost every mention of that column. */
  withoutDistinctive = remover([]);

  /** Adds the config's secrets as they read in this environment. */
  learn(settings: Partial<Settings>, env: NodeJS.ProcessEnv): this {
    const { distinctive } = this;
    for (const { name, value } of namedValues(settings, env)) {
      const secret = value.replace(/^(?:Bearer|Basic) /i, '');
      if (SECRET_NAME.test(name) && secret.length >= SHORTEST_SECRET)
        this.add(secret, (/key$/i.test(name) ? looksGenerated : looksChosen)(secret));
    }
    for (const { value, inPlace } of devicesOf(settings.cell).flatMap((device) => secretsOfDevice(device, env))) {
      if (value.length >= SHORTEST_SECRET) this.add(value, looksGenerated(value));
      else if (value) for (const spelling of inPlace) this.add(spelling, false);
    }
    for (const oldest of [...distinctive.keys()].slice(0, -MAX_SECRETS)) distinctive.delete(oldest);
    const all = [...distinctive.keys()];
    this.withoutAll = remover(all);
    this.withoutDistinctive = remover(all.filter((secret) => distinctive.get(secret)));
    return this;
  }

  knows(value: string): boolean {
    return this.distinctive.has(value);
  }

  scrubber(removes: (finding: Finding) => boolean): Scrub {
    return (value) => redact(this.withoutAll(value), removes, { tooDeep });
  }

  private add(secret: string, looksIt: boolean): void {
    const { distinctive } = this;
    const standsOut = looksIt || distinctive.get(secret) === true;
    for (const spelling of [
      secret,
      JSON.stringify(secret).slice(1, -1),
      encodeURIComponent(Buffer.from(secret).toString()),
    ]) {
      distinctive.delete(spelling);
      distinctive.set(spelling, standsOut);
    }
  }
}

export const scrubber = (settings: Partial<Settings>, removes: (finding: Finding) => boolean): Scrub =>
  new KnownSecrets().learn(settings, process.env).scrubber(removes);
