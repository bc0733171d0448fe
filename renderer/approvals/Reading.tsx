import { ChevronDown } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import { shortcut } from '../ui/input.ts';
import { Scroll } from '../ui/Scroll.tsx';

/** What is pushed out of view again within this time, as by the next request, has not been read. */
const GLIMPSE_MS = 500;

interface Props {
  className: string;
  label: string;
  /** What must have been in view, to its end, before the request can be approved. */
  children: ReactNode;
  /** What follows that, and may be left unread. */
  appendix?: ReactNode;
  read: boolean;
  onRead(read: boolean): void;
}

/** A part of a card that scrolls, and says so while some of it lies below. */
export function Reading({ className, label, children, appendix, read, onRead }: Props) {
  const scroller = useRef<HTMLElement>(null);
  const [required, end] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const [more, setMore] = useState(false);
  useEffect(() => {
    let reachedAt = Number.POSITIVE_INFINITY;
    const observer = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting, time } of entries) {
          if (target === end.current) setMore(!isIntersecting);
          else if (time - reachedAt < GLIMPSE_MS) {
            reachedAt = isIntersecting ? time : Number.POSITIVE_INFINITY;
            onRead(isIntersecting);
          }
        }
      },
      // A mark that one jump has carried past the top has been reached too.
      { root: scroller.current, rootMargin: '10000px 0px 0px' },
    );
    for (const mark of [required, end]) observer.observe(mark.current as Element);
    return () => observer.disconnect();
  }, []);
  const turnPage = () => scroller.current?.scrollBy({ top: scroller.current.clientHeight * 0.8 });
  // The browser's own End glides, and falls short as long text is laid out on the way.
  const jumpToEnd = (event: KeyboardEvent) => {
    if (event.key !== 'End') return;
    event.preventDefault();
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  };
  return (
    <Scroll ref={scroller} className={className} aria-label={label} onKeyDown={jumpToEnd}>
      {children}
      <div ref={required} className="mark" />
      {appendix}
      <div ref={end} className="mark end" />
      <div className="more-below">
        {more && (
          <button
            type="button"
            className={read ? undefined : 'unread'}
            aria-keyshortcuts={shortcut('more')}
            title={shortcut('more')}
            onClick={turnPage}
          >
            <ChevronDown />
            {read ? 'More below' : 'Read on to approve'}
          </button>
        )}
      </div>
    </Scroll>
  );
}
