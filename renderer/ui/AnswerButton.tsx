import type { ButtonHTMLAttributes } from 'react';
import { create } from 'zustand';
import { onFirstClick } from './input.ts';

/** Longer than the gap of a double click or a bouncing key. */
const SETTLE_MS = 500;

const useSettling = create(() => false);

/** Answers one item of a list. The next takes its place unread, so for a moment nothing else can be answered. */
function answer(give: () => unknown): void {
  if (useSettling.getState()) return;
  useSettling.setState(true);
  setTimeout(() => useSettling.setState(false), SETTLE_MS);
  give();
}

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  onPress(): unknown;
}

/** For Deny, Revoke and the like, in any list. It acts at once, unless another answer has just been given. */
export function AnswerButton({ onPress, ...rest }: Props) {
  return (
    <button
      type="button"
      {...rest}
      aria-disabled={useSettling()}
      onKeyDown={(event) => event.repeat && event.preventDefault()}
      onClick={onFirstClick(() => answer(onPress))}
    />
  );
}
