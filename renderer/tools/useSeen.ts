import { type RefObject, useEffect } from 'react';

const BAND_PX = 20;
const WATCH_MS = 100;
/** Half a second, as for an armed button. What only scrolls past has not been seen. */
const LOOKS_NEEDED = 5;

/** Calls `onSeen` once every part of the element has been in view and uncovered for half a second. */
export function useSeen(ref: RefObject<HTMLElement | null>, watching: boolean, onSeen: () => void): void {
  useEffect(() => {
    if (!watching) return;
    let looks: number[] = [];
    let lastHeight = 0;
    const look = () => {
      const element = ref.current;
      if (!element || document.hidden) return;
      const { top, height, x, width } = element.getBoundingClientRect();
      // When it shrinks, unread lines may move up into bands that have been seen.
      if (height < lastHeight - 1) looks = [];
      lastHeight = height;
      const bands = Math.floor(height / BAND_PX);
      for (let band = Math.max(0, Math.floor(-top / BAND_PX)); band < bands; band++) {
        const y = top + ((band + 0.5) * height) / bands;
        if (y > window.innerHeight) break;
        if (element.contains(document.elementFromPoint(x + width / 2, y))) looks[band] = (looks[band] ?? 0) + 1;
      }
      if (bands > 0 && looks.slice(0, bands).filter((count) => count >= LOOKS_NEEDED).length === bands) onSeen();
    };
    const timer = setInterval(look, WATCH_MS);
    return () => clearInterval(timer);
  }, [ref, watching, onSeen]);
}
