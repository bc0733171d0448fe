import { type ReactNode, useEffect, useRef, useState } from 'react';
import { onFirstClick } from './input.ts';

const ARM_AFTER_MS = 500;
const WATCH_MS = 20;

interface Props {
  /** What is being granted. The wait starts again when it changes. */
  subject: string;
  blocked?: boolean;
  keys?: string;
  onPress(): void;
  children: ReactNode;
}

/** Neither scrolled away nor covered. */
function inView(element: HTMLElement | null): boolean {
  if (!element) return false;
  const { x, y, width, height } = element.getBoundingClientRect();
  return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}

/** A button that grants something. It works only after it has stood still and in view for half a second. */
export function ArmedButton({ subject, blocked = false, keys, onPress, children }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const stillSince = useRef(() => performance.now());
  const [armedFor, setArmedFor] = useState<string>();

  useEffect(() => {
    let since = performance.now();
    let place = '';
    const restart = () => {
      since = performance.now();
      setArmedFor(undefined);
    };
    stillSince.current = () => {
      const { x, y } = button.current?.getBoundingClientRect() ?? {};
      if (blocked || document.hidden || !inView(button.current) || place !== `${x},${y}`) restart();
      place = `${x},${y}`;
      return since;
    };
    const watch = () => performance.now() - stillSince.current() >= ARM_AFTER_MS && setArmedFor(subject);
    watch();
    const timer = setInterval(watch, WATCH_MS);
    window.addEventListener('focus', restart);
    return () => {
      clearInterval(timer);
      window.removeEventListener('focus', restart);
    };
  }, [subject, blocked]);

  const armed = !blocked && armedFor === subject;
  return (
    <button
      ref={button}
      type="button"
      className="grants"
      aria-keyshortcuts={keys}
      title={keys}
      // A button that is really disabled loses the focus, as between Approve and Confirm.
      aria-disabled={!armed}
      onKeyDown={(event) => event.repeat && event.preventDefault()}
      // It may have moved since it was last watched.
      onClick={onFirstClick(() => armed && performance.now() - stillSince.current() >= ARM_AFTER_MS && onPress())}
    >
      {children}
    </button>
  );
}
