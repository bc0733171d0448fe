import { messageOf } from '../proxy/contract/rpc.ts';
import { visible } from '../proxy/contract/visible.ts';

export const ExitCode = { failed: 1, found: 2 } as const;

/** Text from agents and servers must not be able to drive the terminal. */
export const say = (text: string): void => console.log(visible(text));

export const warn = (text: string): void => console.error(visible(`interlock: ${text}`));

const escaped = (character: string) =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** JSON itself escapes only the first 32 control characters, and a terminal obeys others too. */
export const sayJson = (value: unknown): void =>
  console.log(
    JSON.stringify(value, null, 2).replace(/[^\n -~]/gu, (one) => (visible(one) === one ? one : escaped(one))),
  );

export function fail(error: unknown): never {
  warn(messageOf(error));
  process.exit(ExitCode.failed);
}
