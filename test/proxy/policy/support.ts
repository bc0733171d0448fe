import fc from 'fast-check';
import { stringify } from 'yaml';
import { z } from 'zod';
import { parseConfig } from '../../../proxy/config/load.ts';
import { Checks, ClientHistory } from '../../../proxy/policy/checks.ts';

const roles = { arm: { look: 'read', move: 'actuate', grasp: 'actuate', run_sequence: 'sequence', stop: 'stop' } };

export const AWS_KEY = ['AK', 'IA', 'Q7ZL4MXB2RT6WN3C'].join('');

/** `FUZZ=100` tries a hundred times as many cases. */
export const fuzz = (runs, property) => fc.assert(property, { seed: 1, numRuns: runs * Number(process.env.FUZZ ?? 1) });

/** Texts made of these pieces. */
export const joined = (pieces, maxLength = 12) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((all) => all.join(''));

export const text = (words) => ({ content: [{ type: 'text', text: words }] });

/** One client in front of a policy. `server` is the entry of the server `s`. */
export function policy({ server = {}, ...top } = {}, { path = '/lab/interlock.yaml', ownPaths = [], secrets } = {}) {
  const settings = { mode: 'allow', servers: { s: server.builtin ? server : { cmd: ['s'], ...server } }, ...top };
  const checks = new Checks(parseConfig(path, stringify(settings), z.object({})), { roles, ownPaths, secrets });
  const history = new ClientHistory();
  const targetOf = (tool) =>
    typeof tool === 'string' ? { kind: 'tool', server: 's', name: tool } : { server: 's', ...tool };
  const request = (tool, args = {}) => checks.request(targetOf(tool), args, history);
  return {
    checks,
    history,
    request,
    result: (tool, result) => checks.result(targetOf(tool), result, history),
    /** `allow`, `gate`, or a refusal's code. */
    outcome(tool, args = {}) {
      const { action, code = 'policy_denied' } = request(tool, args).decision;
      return action === 'deny' ? code : action;
    },
  };
}
