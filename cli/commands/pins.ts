import { createTwoFilesPatch } from 'diff';
import { stableJson } from '../../proxy/contract/canonical.ts';
import {
  type BlockedTool,
  CHANGE_KINDS,
  groupChanges,
  mayGoTogether,
  type PinView,
  shownVersion,
  type ToolView,
} from '../../proxy/contract/tools.ts';
import { asOperator, confirm, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { ExitCode, say, sayJson } from '../output.ts';

type Options = GlobalOptions & { json?: boolean };

const nameOf = ({ server, tool }: PinView) => `${server}__${tool}`.replaceAll('\n', '\\n');

function waiting(pins: ToolView[], name?: string): BlockedTool[] {
  const named = pins.filter((pin) => name === undefined || name === nameOf(pin) || name === pin.server);
  if (name && named.length === 0) throw new Error(`No tool or server is named ${name}. See \`interlock pins list\`.`);
  return groupChanges(named).flatMap(({ groups }) => groups.flatMap(({ tools }) => tools));
}

/** A line for each server with blocked tools, by kind of change. */
function sayOverview(pins: ToolView[]): void {
  for (const { server, groups } of groupChanges(pins)) {
    const counts = groups.map(({ kind, tools }) => `${CHANGE_KINDS[kind].label} ${tools.length}`);
    say(`Blocked in ${server}: ${counts.join(', ')}`);
  }
}

function sayChange(pin: BlockedTool): void {
  const { pinned, offered, kind, gains, finding } = pin.change;
  const [before, after] = [pinned, offered].map((definition) => (definition ? `${stableJson(definition, 2)}\n` : ''));
  say(`${nameOf(pin)} is ${pin.status}, and blocked. ${CHANGE_KINDS[kind].label}.${finding ? ` ${finding}` : ''}`);
  for (const gain of gains) say(`  ${gain.replaceAll('\n', ' ')}`);
  say(createTwoFilesPatch('pinned', 'offered', before ?? '', after ?? '').replace(/^=+\n/, ''));
}

export const list = (options: Options) =>
  asOperator(options, (_operator, { pins }) => {
    if (options.json) return sayJson(pins);
    if (pins.length === 0) say('Nothing is pinned yet. A server’s tools are pinned when a client first connects.');
    for (const pin of pins) {
      const { status, change, fingerprint } = pin;
      const kind = change ? `  (${CHANGE_KINDS[change.kind].label.toLowerCase()})` : '';
      say(`${(change ? `${status}, blocked` : status).padEnd(16)}  ${fingerprint.slice(0, 15)}  ${nameOf(pin)}${kind}`);
    }
    sayOverview(pins);
  });

export const diff = (options: Options, name?: string) =>
  asOperator(options, (_operator, { pins }) => {
    const changed = waiting(pins, name);
    if (options.json) sayJson(changed);
    else if (changed.length) {
      changed.forEach(sayChange);
      sayOverview(changed);
    } else say('No definition is waiting.');
    if (changed.length) process.exitCode = ExitCode.found;
  });

export async function approve(options: Options, name: string): Promise<void> {
  requireTerminal('Approving a definition');
  await asOperator(options, async (operator, state) => {
    const changed = waiting(state.pins, name);
    if (changed.length === 0) throw new Error(`No definition of ${name} is waiting.`);
    await signIn(operator, state);
    let left = changed;
    const together = changed.filter(mayGoTogether);
    if (together.length > 1) {
      together.forEach(sayChange);
      sayOverview(together);
      if (await confirm(`Trust these ${together.length} definitions together? If not, each is asked about.`)) {
        await operator.send('approvePins', { pins: together.map(shownVersion) });
        say(`${together.length} definitions are trusted.`);
        left = changed.filter((pin) => !mayGoTogether(pin));
      }
    }
    for (const pin of left) {
      sayChange(pin);
      const trusted = await confirm('Trust this definition?');
      if (trusted) await operator.send('approvePin', shownVersion(pin));
      say(`${nameOf(pin)} ${trusted ? 'is trusted' : 'stays blocked'}.`);
    }
  });
}
