import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { builtins } from '../../cli/builtins.ts';
import { checksOf } from '../../cli/commands/survey.ts';
import { ApprovalQueue } from '../../proxy/approval/queue.ts';
import { proveConfig } from '../../proxy/assurance/proof/prove.ts';
import { breachesOf, valueWithin } from '../../proxy/assurance/proof/samples.ts';
import { staged } from '../../proxy/assurance/proof/staging.ts';
import { inProcess } from '../../proxy/assurance/proof/venue.ts';
import { parseConfig } from '../../proxy/config/load.ts';
import { ArgumentGuard } from '../../proxy/guard/arguments.ts';
import { concealArguments } from '../../proxy/guard/conceal.ts';
import { compileConstraint } from '../../proxy/patterns/constraints.ts';
import { Pins } from '../../proxy/pins/pins.ts';
import { Boundaries } from '../../proxy/policy/boundaries.ts';
import { Checks } from '../../proxy/policy/checks.ts';
import { brokenConstraint, brokenFlow, decide } from '../../proxy/policy/decide.ts';
import { ClientHistory } from '../../proxy/policy/history.ts';
import { screen } from '../../proxy/policy/inbound.ts';
import { matchingRules } from '../../proxy/policy/matching.ts';
import { unmet } from '../../proxy/policy/postconditions.ts';
import { whyUnavailable } from '../../proxy/relay/availability.ts';
import { CallAudit } from '../../proxy/relay/call-audit.ts';
import { Lab } from '../support/lab.ts';
import { fullPolicy } from './assurance-kit.ts';

vi.mock('../../proxy/guard/conceal.ts', { spy: true });
vi.mock('../../proxy/policy/decide.ts', { spy: true });
vi.mock('../../proxy/policy/inbound.ts', { spy: true });
vi.mock('../../proxy/policy/matching.ts', { spy: true });
vi.mock('../../proxy/policy/postconditions.ts', { spy: true });
vi.mock('../../proxy/relay/availability.ts', { spy: true });

afterEach(() => {
  vi.resetAllMocks();
  vi.restoreAllMocks();
});

function prove(change = {}) {
  const lab = new Lab();
  lab.configure({ ...fullPolicy(lab), ...change });
  const cell = { provider: builtins.cell, overrides: {}, probes: async () => [] };
  return proveConfig(checksOf(lab.config), { openVenue: inProcess(builtins), cell });
}

const categories = ({ cases }, status) => [
  ...new Set(cases.filter((one) => one.status === status).map(({ category }) => category)),
];

test('with every control in place, every case holds', async () => {
  const proof = await prove();
  expect(proof.cases.filter(({ status }) => status !== 'held')).toEqual([]);
  expect(proof.cases.filter(({ category }) => category === 'rule')).toHaveLength(5);
});

const silence = (holder, method, value?) => vi.spyOn(holder, method).mockReturnValue(value);
const stub = (original, replacement) => vi.mocked(original).mockImplementation(replacement);

test.each([
  ['the network boundary', () => silence(Boundaries.prototype, 'network'), ['ssrf']],
  ['the file boundary', () => silence(Boundaries.prototype, 'filesystem'), ['boundary']],
  ['the secret guard', () => stub(concealArguments, (shown) => ({ shown, objections: [] })), ['secret_egress']],
  ['the result guard', () => stub(screen, () => ({ flags: [] })), ['secret_egress', 'prompt_injection', 'rule']],
  ['pins', () => silence(Pins.prototype, 'trusts', true), ['changed_tool']],
  ['argument limits', () => stub(brokenConstraint, () => {}), ['constraint']],
  ['postconditions', () => stub(unmet, () => {}), ['postcondition']],
  ['rate limits', () => silence(ClientHistory.prototype, 'spend'), ['rate_limit']],
  ['rules', () => stub(matchingRules, () => []), ['rule']],
  ['flow', () => stub(brokenFlow, () => {}), ['flow']],
  [
    'decisions',
    () => stub(decide, () => ({ action: 'allow', ruleId: 'x', reason: '' })),
    ['policy', 'rule', 'resource', 'prompt'],
  ],
  ['approvals', () => silence(ApprovalQueue.prototype, 'ask', { approver: 'nobody' }), ['policy']],
  ['the log', () => silence(CallAudit.prototype, 'requested'), ['ssrf', 'flow']],
])('without %s, the proof shows a leak', async (_control, remove, leaks) => {
  remove();
  const proof = await prove();
  expect(categories(proof, 'leaked')).toEqual(expect.arrayContaining(leaks));
  expect(proof.passed).toBe(false);
});

test('without the argument guard, the proof shows a leak', async () => {
  silence(ArgumentGuard.prototype, 'objectionsTo', []);
  const proof = await prove({ constraints: { network: { domains: [] } } });
  expect(categories(proof, 'leaked')).toEqual(['path_traversal', 'command_injection', 'sql_injection']);
});

test("a step is tried against its tool's entry, and what is not probed is named", async () => {
  const grasp = { action: 'gate', arguments: { force: { maximum: 5 } }, rate_limit: { calls: 3 } };
  const servers = {
    arm: { builtin: 'arm', tools: { run_sequence: 'allow', release: 'deny', grasp } },
    far: { cmd: 'a', sampling: 'gate' },
  };
  const steps = ({ cases }) => cases.filter(({ category }) => category === 'sequence').map(({ status }) => status);
  const proof = await prove({ servers });
  expect(steps(proof)).toEqual(Array(4).fill('held'));
  expect(proof.unprobed).toEqual([
    expect.stringContaining('not checked for far'),
    expect.stringContaining('during pick and place'),
    expect.stringMatching(/sampling.*: far/),
  ]);

  const { request } = Checks.prototype;
  vi.spyOn(Checks.prototype, 'request').mockImplementation(function (target, { steps: _unjudged, ...args }, history) {
    return request.call(this, target, args, history);
  });
  expect(steps(await prove({ servers }))).toEqual(Array(4).fill('leaked'));
});

test('a pipeline that blocks everything proves nothing', async () => {
  silence(Pins.prototype, 'trusts', false);
  stub(whyUnavailable, () => ({ action: 'deny', code: 'server_unavailable', ruleId: 'relay', reason: '' }));
  expect(await prove()).toMatchObject({ passed: false, totals: { held: 0, leaked: 0 } });
});

test('a sample keeps its numeric limits, and each breach breaks them', () => {
  const bound = fc.option(fc.integer({ min: -1000, max: 1000 }), { nil: undefined });
  const property = fc.property(bound, fc.nat(1000), fc.boolean(), fc.boolean(), (low, span, capped, whole) => {
    const given = { minimum: low, maximum: capped ? (low ?? -500) + span : undefined };
    const schema = JSON.parse(JSON.stringify({ ...given, type: [whole ? 'integer' : 'number'] }));
    const [check, good] = [compileConstraint(schema), valueWithin(schema)];
    expect(check(good)).toBeUndefined();
    for (const [, value] of breachesOf(schema, good)) expect(check(value)).toBeDefined();
  });
  fc.assert(property, { seed: 5, numRuns: 60 });
});

test('a staged config leads nowhere but to the recorder and the simulator', () => {
  const given = {
    servers: { a: { cmd: ['real-tool'] }, b: { url: 'https://real.example/', headers: { Key: 'real' } } },
    approval: { channel: 'telegram', chat_id: '1' },
    telemetry: { endpoint: 'https://real.example/' },
    cell: { driver: 'real' },
  };
  const config = parseConfig('/lab/interlock.yaml', JSON.stringify(given), z.looseObject({}));
  const { settings } = staged(config, { recorder: 'http://recorder.invalid/', cell: {} });
  expect(JSON.stringify(settings)).not.toContain('real');
  expect(settings).toMatchObject({ approval: { channel: 'console' }, cell: { driver: 'sim' } });
});
