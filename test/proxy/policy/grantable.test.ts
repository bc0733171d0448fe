import { expect, test } from 'vitest';
import { stricter } from '../../../proxy/policy/profile.ts';
import { policy } from './support.ts';

const server = { builtin: 'arm' };
const inSequence = { steps: [{ tool: 'move' }, { tool: 'grasp', arguments: { note: 'fragile' } }] };

test.each([
  [true, { server }],
  [true, { server: { ...server, tools: { '*': 'gate' } } }],
  [true, { server, rules: [{ match: { capability: 'ACTUATE' }, action: 'gate' }] }],
  [undefined, { server, rules: [{ match: { contains: 'fragile' }, action: 'gate' }] }],
  [undefined, { server, rules: [{ match: {}, action: 'gate' }] }],
  [undefined, { server, sensitive_actions: ['grasp'] }],
  [undefined, { server, flow: { sinks: ['grasp'], on_violation: 'gate' } }],
])('a grant answers only a gate on motion, in a sequence too: case %#', (grantable, config) => {
  const client = policy(config);
  client.history.addTaint(() => ({ source: 'a page' }));
  for (const { decision } of [client.request('grasp', { note: 'fragile' }), client.request('run_sequence', inSequence)])
    expect([decision.action, decision.grantable]).toEqual(['gate', grantable]);
});

test('neither the gate on an outside robot nor one of a new kind is grantable', () => {
  expect(policy().request('grasp').decision).toEqual(expect.not.objectContaining({ grantable: true }));
  const motion = policy({ server }).request('grasp').decision;
  const novel = { action: 'gate', ruleId: 'novel', reason: '' };
  expect([stricter(motion, novel), stricter(novel, motion)]).toEqual([novel, novel]);
});
