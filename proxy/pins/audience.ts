/** A server may offer more tools to a client that can do more, so a missing tool is not always a removed one. */
import { isObject, type JsonObject } from '../contract/rpc.ts';

/** What a client declares that it can do, such as `sampling` or `elicitation.url`. */
export type Abilities = string[];
/** The plainest clients that a tool has been offered to. */
export type Audience = Abilities[];

/** A client chooses its own abilities, and these are stored with each pin. */
const MAX_ABILITIES = 32;
const MAX_NAME = 80;
const MAX_AUDIENCE = 8;

export const abilitiesOf = (capabilities: JsonObject): Abilities =>
  Object.entries(capabilities)
    .flatMap(([name, parts]) => [name, ...Object.keys(isObject(parts) ? parts : {}).map((part) => `${name}.${part}`)])
    .slice(0, MAX_ABILITIES)
    .map((name) => name.slice(0, MAX_NAME));

const covers = (client: Abilities, plainer: Abilities) => plainer.every((ability) => client.includes(ability));

/** Whether this client can do all that one which was offered the tool could. */
export const belongsTo = (audience: Audience, client: Abilities): boolean =>
  audience.some((member) => covers(client, member));

/** Returns the same audience if the client adds nothing to it. */
export function joined(audience: Audience, client: Abilities): Audience {
  if (belongsTo(audience, client)) return audience;
  const others = audience.filter((member) => !covers(member, client));
  return others.length < MAX_AUDIENCE ? [...others, client] : audience;
}
