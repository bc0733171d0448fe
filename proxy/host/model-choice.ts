/** The model that was chosen in the console. It lies with the user's other secrets, and is read afresh for each task. */
import { choiceIn, type ModelChoice } from '../../common/agent.ts';
import type { Settings } from '../config/schema.ts';
import { savedVariables, saveVariables } from '../config/variables.ts';
import type { KnownSecrets } from '../policy/scrubber.ts';

/** No `${VAR}` can spell these, so no server can be handed the key. */
const NAMES = { provider: 'agent.provider', baseUrl: 'agent.base_url', model: 'agent.model', apiKey: 'agent.key' };
const FIELDS = Object.entries(NAMES) as [keyof ModelChoice, string][];

export function savedChoice(): ModelChoice | undefined {
  const saved = savedVariables();
  return saved[NAMES.provider] ? Object.fromEntries(FIELDS.map(([field, name]) => [field, saved[name]])) : undefined;
}

export const saveChoice = (choice: ModelChoice): void =>
  saveVariables(Object.fromEntries(FIELDS.map(([field, name]) => [name, choice[field] || undefined])));

/** Whole from one place, so that a key never meets another's address. */
export const currentChoice = (): ModelChoice => savedChoice() ?? choiceIn(process.env);

/** Has a key taken out of all that is logged or shown from now on. By default it is the one that is set. */
export function hideModelKey(secrets: KnownSecrets, key?: string): void {
  try {
    const headers = { authorization: key ?? currentChoice().apiKey ?? '' };
    secrets.learn({ telemetry: { headers } } as unknown as Settings, {});
  } catch {
    // A damaged file must not keep a host from starting. Choosing a model names the mistake.
  }
}
