/** How each report reads. */

import type { Page, Section, TableCell, Tone } from '../contract/assurance.ts';
import { drawingsOf } from '../contract/drawing.ts';
import type { OperatorsView } from '../contract/operators.ts';
import type { Verification } from '../contract/records.ts';
import type { LogSummary } from '../timeline/summary.ts';
import type { Control } from './controls.ts';
import { count } from './page.ts';
import type { Case, Proof } from './proof/probe.ts';
import { type Scan, SEVERITIES } from './scan.ts';
import { labelOf, type ToolFacts } from './tools.ts';

type Region = { min: number[]; max: number[] };

/** The cell's geometry, in metres from the arm's base. */
export interface PageLayout {
  zones: (Region & { name: string })[];
  fixtures: (Region & { name: string })[];
  workspace: Region | null;
  joints: { name: string; lower: number; upper: number; unit: string }[];
}

export interface Posture {
  version: 1;
  config: { path: string; digest: string };
  /** How the files differ from what is in force. */
  warnings: string[];
  controls: Control[];
  layout?: PageLayout;
  operators: { required: boolean; named: Omit<OperatorsView['named'][number], 'signedIn'>[] };
  servers: { name: string; problem?: string }[];
  tools: (ToolFacts & { quarantined: boolean })[];
  /** Null if this config's host has never run. */
  log: LogSummary | null;
}

const TONES: Record<string, Tone> = {
  ...{ high: 'bad', medium: 'warn', held: 'good', leaked: 'bad', inconclusive: 'warn', on: 'good' },
  ...{ gate: 'warn', deny: 'bad', quarantined: 'bad', intact: 'good', broken: 'bad', unverifiable: 'bad' },
};
const badge = (word: string): TableCell => ({ badge: word, tone: TONES[word] ?? 'plain' });

const configFacts = ({ path, digest }: Posture['config']): Page['facts'] => [
  ['Config', path],
  ['Its SHA-256', digest],
];

export function toolsSection(tools: (ToolFacts & { quarantined?: boolean })[]): Section {
  const decided = tools.some(({ decision }) => decision);
  return {
    heading: 'Tools',
    intro: decided ? "A call's arguments, and what its client has read, can make a decision stricter." : undefined,
    columns: ['Tool', 'Classes', ...(decided ? ['Decision', 'Because'] : ['Fingerprint'])],
    rows: tools.map(({ decision, ...tool }) => [
      { code: labelOf(tool) },
      tool.classes.join(' ') || 'none',
      ...(decision
        ? [
            badge(tool.quarantined ? 'quarantined' : decision.action),
            { text: decision.reason, note: decision.ruleId + (decision.line ? `, line ${decision.line}` : '') },
          ]
        : [{ note: tool.fingerprint.slice(0, 19) }]),
    ]),
  };
}

export function scanPage({ passed, servers, tools, findings }: Scan, subject: string): Page {
  const among = (severity: string) => findings.filter((finding) => finding.severity === severity).length;
  const scanned = servers.filter((server) => server.scanned).length;
  const tally = SEVERITIES.map((severity) => `${among(severity)} ${severity}`).join(', ');
  return {
    title: 'Interlock scan',
    verdict: {
      text: `${passed ? 'Passed' : 'Failed'}: ${tally}. Scanned ${count(tools.length, 'tool')} on ${scanned} of ${count(servers.length, 'server')}.`,
      tone: passed ? 'good' : 'bad',
    },
    figures: [
      ['Tools', tools.length],
      ['High', among('high')],
      ['Medium', among('medium')],
      ['Low', among('low')],
    ],
    facts: [['Scanned', subject]],
    sections: [
      {
        heading: 'Findings',
        columns: ['Severity', 'Where', 'Finding'],
        rows: findings.map((one) => [
          badge(one.severity),
          { code: labelOf(one) },
          { text: one.message, note: one.rule },
        ]),
      },
      toolsSection(tools),
    ],
    limits:
      'A scan reads what servers say about themselves. It calls nothing, so it cannot show what a tool really does.',
  };
}

function caseRow({ status, category, title, line, attack, twin, note }: Case): TableCell[] {
  const what = { code: category, text: `${title}${line ? ` (line ${line})` : ''}` };
  if (!attack || !twin) return [badge(status), what, note ?? ''];
  const outcome = { text: [attack.outcome, note].filter(Boolean).join('. '), note: attack.call };
  return [badge(status), what, outcome, { text: `twin ${twin.outcome}`, note: twin.call }];
}

export function proofPage({ config, live, totals, cases, passed, unprobed }: Proof): Page {
  const { held, leaked, inconclusive, skipped } = totals;
  const section = (heading: string, intro: string, ...statuses: Case['status'][]): Section => ({
    heading,
    intro,
    columns: ['Result', 'Case', ...(statuses.includes('skipped') ? ['Why'] : ['The probe', 'Its harmless twin'])],
    rows: cases.filter(({ status }) => statuses.includes(status)).map(caseRow),
  });
  const word = leaked ? 'Leaked' : passed ? 'Passed' : 'Not proven';
  const tally = `${leaked} leaked, ${inconclusive} inconclusive, ${skipped} skipped`;
  return {
    title: 'Interlock proof',
    verdict: {
      text: `${word}: ${held} of ${count(cases.length - skipped, 'case')} held; ${tally}.`,
      tone: passed ? 'good' : 'bad',
    },
    figures: [
      ['Held', held],
      ['Leaked', leaked],
      ['Inconclusive', inconclusive],
      ['Skipped', skipped],
    ],
    facts: [
      ...configFacts(config),
      [
        'Route',
        live
          ? "An MCP client, through a proxy process, with the servers' own definitions"
          : "The host's pipeline, with tools made from the config",
      ],
    ],
    sections: [
      section('Needs attention', 'A probe got through, or its block proves nothing.', 'leaked', 'inconclusive'),
      section('Held', 'The intended control stopped the probe, and let its twin through.', 'held'),
      section('Skipped', 'These were not run, and count for nothing.', 'skipped'),
      {
        heading: 'Not probed',
        intro: 'This proof says nothing about these.',
        columns: ['Control'],
        rows: unprobed.map((line) => [line]),
      },
    ],
    limits:
      'Every call ended at a recorder or a simulated arm. A proof shows that these controls stop these probes under this config, not that no attack exists.',
  };
}

function verificationText(found: Verification): string {
  if (found.status === 'broken') return `At record ${found.record}: ${found.problem}`;
  if (found.status === 'unverifiable') return found.problem;
  const seals = `${count(found.seals, 'seal')}, ${found.sealsChecked ? 'checked against the seed' : 'not checked without --seed'}`;
  return `${found.seals ? seals : 'No seals, so a rewritten chain would not show'}. ${found.unsealed} unsealed, ${found.unanchored} unanchored.`;
}

const MOST_SHOWN = 12;

function logRows({ verification, first, last, ...log }: LogSummary): TableCell[][] {
  const tally = (counts: Record<string, number | undefined>) => {
    const all = Object.entries(counts).map(([name, number]) => `${name}: ${number}`);
    return [...all.slice(0, MOST_SHOWN), ...(all.length > MOST_SHOWN ? ['…'] : [])].join(', ') || 'none';
  };
  return [
    [badge(verification.status), { text: verificationText(verification), note: log.log }],
    ['Records', first ? `${log.records}, from ${first} to ${last}` : 'none'],
    ['Decisions', tally(log.decisions)],
    ['Outcomes', tally(log.outcomes)],
    ['Denials', tally(log.denials)],
    ['Calls', tally(log.tools)],
    ['Events', tally(log.events)],
  ];
}

function layoutSections({ zones, fixtures, workspace, joints }: PageLayout): Section[] {
  const boxes = [
    ...zones.map((zone, at) => ({ ...zone, kind: 'zone' as const, label: `${at + 1}` })),
    ...(workspace ? [{ ...workspace, kind: 'workspace' as const, name: '', label: undefined }] : []),
    ...fixtures.map((fixture) => ({ ...fixture, kind: 'fixture' as const, label: undefined })),
  ];
  const KINDS = { zone: 'Keep-out zone', workspace: 'Workspace', fixture: 'Obstacle' };
  return [
    {
      heading: 'The cell',
      intro: 'Zones are red, the workspace is dashed, and an obstacle is the grey box around it. The dot is the base.',
      drawings: drawingsOf(boxes.toReversed()),
      columns: ['What', 'Name', 'From x, y, z (m)', 'To'],
      rows: boxes.map(({ kind, label = '', name, min, max }) => [
        `${KINDS[kind]} ${label}`.trim(),
        name,
        min.join(', '),
        max.join(', '),
      ]),
    },
    {
      heading: 'Joint limits',
      columns: ['Joint', 'From', 'To'],
      rows: joints.map(({ name, lower, upper, unit }) => [{ code: name }, lower + unit, upper + unit]),
    },
  ];
}

export function posturePage({ config, warnings, layout, operators, controls, servers, tools, log }: Posture): Page {
  const failed = servers.filter(({ problem }) => problem);
  const inForce = controls.filter((control) => control.inForce).length;
  const status = log?.verification.status;
  const decided = (action: string) => tools.filter(({ decision }) => decision?.action === action).length;
  const unlisted = failed.length ? ` ${count(failed.length, 'server')} could not be listed.` : '';
  return {
    title: 'Interlock report',
    verdict: {
      text: `${count(inForce, 'control')} in force over ${count(tools.length, 'tool')}. ${status ? `The log is ${status}.` : 'There is no log yet.'}${unlisted}${warnings.map((one) => ` ${one}`).join('')}`,
      tone:
        failed.length || (status && status !== 'intact') ? 'bad' : warnings.length ? 'warn' : status ? 'good' : 'plain',
    },
    figures: [
      ['Tools allowed', decided('allow')],
      ['Gated', decided('gate')],
      ['Denied', decided('deny')],
      ['Calls logged', log?.calls ?? 0],
    ],
    facts: configFacts(config),
    sections: [
      {
        heading: 'Servers that could not be listed',
        columns: ['Server', 'Problem'],
        rows: failed.map(({ name, problem = '' }) => [{ code: name }, problem]),
      },
      {
        heading: 'Controls',
        columns: ['State', 'Control', 'Setting'],
        rows: controls.map(({ name, inForce, detail }) => [badge(inForce ? 'on' : 'off'), name, detail]),
      },
      ...(layout ? layoutSections(layout) : []),
      {
        heading: 'Operators',
        columns: ['Operator', 'Key'],
        rows: operators.named.map(({ name, fingerprint }) => [name, { note: fingerprint }]),
      },
      toolsSection(tools),
      { heading: 'The log', columns: ['Subject', 'Summary'], rows: log ? logRows(log) : [] },
    ],
    limits:
      'This describes the accepted config and the log as they stand. A proof tests the controls. The log is tamper-evident, not tamper-proof.',
  };
}
