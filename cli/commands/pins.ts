import { createTwoFilesPatch } from 'diff';
import { stableJson } from '../../proxy/contract/canonical.ts';
import type { PinView, ToolView } from '../../proxy/contract/tools.ts';
import { asOperator, confirm, type GlobalOptions, requireTerminal, signIn } from '../operator.ts';
import { ExitCode, say, sayJson } from '../output.ts';

type Options = GlobalOptions & { json?: boolean };

const nameOf = ({ server, tool }: PinView) => `${server}__${tool}`.replaceAll('\n', '\\n');

function waiting(pins: ToolView[], name?: string): ToolView[] {
  const named = pins.filter((pin) => name === undefined || name === nameOf(pin) || name === pin.server);
  if (name && named.length === 0) throw new Error(`No tool or server is named ${name}. See \`interlock pins list\`.`);
  return named.filter(({ change }) => change);
}

function sayChange(pin: ToolView): void {
  const { pinned, offered, finding } = pin.change ?? {};
  const [before, after] = [pinned, offered].map((definition) => (definition ? `${stableJson(definition, 2)}\n` : ''));
  say(`${nameOf(pin)} is ${pin.status}, and blocked.${finding ? ` ${finding}` : ''}`);
  for (const gain of pin.gains) say(`  ${gain.replaceAll('\n', ' ')}`);
  say(createTwoFilesPatch('pinned', 'offered', before ?? '', after ?? '').replace(/^=+\n/, ''));
}

export const list = (options: Options) =>
  asOperator(options, (_operator, { pins }) => {
    if (options.json) return sayJson(pins);
    if (pins.length === 0) say('Nothing is pinned yet. A server’s tools are pinned when a client first connects.');
    for (const pin of pins) {
      say(
        `${(pin.change ? `${pin.status}, blocked` : 'pinned').padEnd(16)}  ${pin.fingerprint.slice(0, 15)}  ${nameOf(pin)}`,
      );
    }
  });

export const diff = (options: Options, name?: string) =>
  asOperator(options, (_operator, { pins }) => {
    const changed = waiting(pins, name);
    if (options.json) sayJson(changed);
    else if (changed.length) changed.forEach(sayChange);
    else say('No definition is waiting.');
    if (changed.length) process.exitCode = ExitCode.found;
  });

export async function approve(options: Options, name: string): Promise<void> {
  requireTerminal('Approving a definition');
  await asOperator(options, async (operator, state) => {
    const changed = waiting(state.pins, name);
    if (changed.length === 0) throw new Error(`No definition of ${name} is waiting.`);
    await signIn(operator, state);
    for (const pin of changed) {
      sayChange(pin);
      const trusted = await confirm('Trust this definition?');
      // The fingerprint binds the answer to the version that was shown.
      if (trusted)
        await operator.send('approvePin', { server: pin.server, tool: pin.tool, fingerprint: pin.fingerprint });
      say(`${nameOf(pin)} ${trusted ? 'is trusted' : 'stays blocked'}.`);
    }
  });
}
