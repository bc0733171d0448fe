import type { MouseEvent } from 'react';
/** Each is pressed with Alt and Shift, so that nothing typed into a field can decide anything. */
export const KEYS = {
  stop: ['S', 'Stop the arm'],
  approve: ['A', 'Approve or Confirm, once armed'],
  deny: ['D', 'Deny'],
  more: ['M', 'Show more of the request'],
  next: ['N', 'Review the next request'],
  play: ['P', 'Play or pause the preview'],
  help: ['H', 'Show these shortcuts'],
} as const;

export const chord = (key: string) => `Alt+Shift+${key}`;
export const shortcut = (name: keyof typeof KEYS) => chord(KEYS[name][0]);

/** A shortcut presses the button that names it, and so can do nothing that a click could not. */
export function listenForKeys(): void {
  addEventListener('keydown', (event) => {
    if (!event.altKey || !event.shiftKey || event.ctrlKey || event.metaKey) return;
    // The letter on the key, unless the modifiers have turned it into another character.
    const key = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : /^(?:Key|Digit)(\w)$/.exec(event.code)?.[1];
    const button = key && document.querySelector<HTMLElement>(`[aria-keyshortcuts="${chord(key)}"]`);
    if (!button) return;
    event.preventDefault();
    if (!event.repeat) button.click();
  });
}

/** For a button whose place another takes once it is pressed: a double click must not press that one too. */
export const onFirstClick =
  (press: () => unknown) =>
  ({ detail }: MouseEvent): void => {
    if (detail <= 1) press();
  };
