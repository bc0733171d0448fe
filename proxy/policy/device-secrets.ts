/** The secrets in a device's settings. Cameras take a login in their address, or in a header of any name. */
import { unescape as percentDecoded } from 'node:querystring';
import { filledIn } from '../../common/variables.ts';
import type { JsonObject } from '../contract/rpc.ts';
import { looksGenerated } from '../guard/secrets.ts';

const ORDINARY_HEADER = /^(?:accept|content-|cache-control$|connection$|host$|origin$|referer$|user-agent$)/i;
const SECRET_PARAMETER = /pass|pw|pas$|token|key|secret|auth|sig|cred|session|login|code$|^(?:p|pin|sid)$/i;

export interface DeviceSecret {
  value: string;
  /** How it may stand beside its name, for a value too short to be looked for alone. */
  inPlace: string[];
}

function inAddress(address: string): DeviceSecret[] {
  // Not parsed as a URL, which would spell it otherwise than the config does.
  const [, user, rest = ''] = /^\w+:\/\/(?:([^/?#]*)@)?[^/?#]*(.*)$/s.exec(address) ?? [];
  const parts = rest.split(/[/?&;#]/).flatMap((part) => (looksGenerated(part) ? [part.replace(/^\w+=/, '')] : []));
  const pairs = [...rest.matchAll(/(?<=[/?&;#_])([a-z\d.-]+)=(?=([^&#]+))/gi)];
  return [
    ...(user ? [{ value: user, inPlace: [`//${user}@`] }] : []),
    ...parts.map((value) => ({ value, inPlace: [] })),
    ...pairs.flatMap(([, name = '', value = '']) =>
      SECRET_PARAMETER.test(name) ? [{ value, inPlace: [`${name}=${value}`] }] : [],
    ),
  ].flatMap((secret) => [secret, { value: percentDecoded(secret.value), inPlace: [] }]);
}

function inHeader([name, text]: [string, unknown], env: NodeJS.ProcessEnv): DeviceSecret[] {
  if (ORDINARY_HEADER.test(name)) return [];
  const value = filledIn(`${text}`, (variable) => env[variable] ?? '');
  const inPlace = [': ', ': "', ": '", '": "', '":"'].map((between) => name + between + value);
  return [{ value: value.replace(/^(?:Bearer|Basic) /i, ''), inPlace }];
}

export const secretsOfDevice = ({ url, bridge, headers }: JsonObject, env: NodeJS.ProcessEnv): DeviceSecret[] => [
  ...[url, bridge].flatMap((address) => (typeof address === 'string' ? inAddress(address) : [])),
  ...Object.entries(headers ?? {}).flatMap((header) => inHeader(header, env)),
];
