import { z } from 'zod';
import { isObject } from '../../contract/rpc.ts';

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i;
export const isLoopback = (host: string): boolean => LOOPBACK.test(host);

const address = z.url({ protocol: /^https?$/ });
const trustedAddress = address.refine(
  (url) => url.startsWith('https:') || (URL.canParse(url) && isLoopback(new URL(url).hostname)),
  {
    error: 'must be https, unless it is on loopback',
  },
);

const scopes = z.array(z.string().regex(/^[!#-[\]-~]+$/, 'must be one scope, without spaces or quotes'));

const enabledAuth = z.strictObject({
  enabled: z.boolean().default(true),
  resource: address.describe("This gateway's public address. A token must name it as its audience"),
  issuer: trustedAddress,
  jwks_uri: trustedAddress,
  required_scopes: scopes.default([]),
  authorization_servers: z.array(address).optional().describe('For the metadata. The default is the issuer'),
  scopes_supported: scopes.optional().describe('For the metadata. The default is required_scopes'),
});

/** A section that is turned off counts as absent, whatever else it holds. */
export const authSettings = z.preprocess(
  (given) => (isObject(given) && `${given.enabled}`.toLowerCase() === 'false' ? undefined : given),
  enabledAuth.optional(),
);

export type AuthSettings = z.output<typeof enabledAuth>;

export const telemetrySettings = z.strictObject({
  endpoint: address.describe("An OTLP/HTTP collector's base address"),
  service_name: z.string().default('interlock'),
  headers: z.record(z.string(), z.string()).default({}),
});

export type TelemetrySettings = z.output<typeof telemetrySettings>;
