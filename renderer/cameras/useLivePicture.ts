import { type RefObject, useEffect, useState } from 'react';
import { messageOf } from '../../proxy/contract/rpc.ts';
import type { LivePicture } from '../../servers/contract/console.ts';
import { askCell } from '../host/connection.ts';

const PAUSE_MS = 150;
const RETRY_MS = 2000;
const SIZE = { least: 160, most: 1280 };

interface Live {
  picture?: LivePicture;
  /** When the picture was asked for. It was taken after that. */
  askedAt?: number;
  /** Why the last one did not come. */
  problem?: string;
}

function useIsVisible(element: RefObject<HTMLElement | null>): boolean {
  const [inView, setInView] = useState(false);
  const [hidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setInView(entries.at(-1)?.isIntersecting ?? false));
    const follow = () => setHidden(document.hidden);
    observer.observe(element.current as HTMLElement);
    document.addEventListener('visibilitychange', follow);
    return () => {
      observer.disconnect();
      document.removeEventListener('visibilitychange', follow);
    };
  }, [element]);
  return inView && !hidden;
}

/** Asks for one picture after another, no larger than `element`, for as long as that can be seen. */
export function useLivePicture(camera: string, element: RefObject<HTMLElement | null>): Live {
  const [live, setLive] = useState<Live>({});
  const isVisible = useIsVisible(element);
  useEffect(() => {
    if (!isVisible) return;
    let wanted = true;
    let timer: number | undefined;
    const next = async () => {
      const askedAt = Date.now();
      const width = Math.round((element.current?.clientWidth ?? 0) * devicePixelRatio);
      const size = Math.min(Math.max(width, SIZE.least), SIZE.most);
      const news: Live = await askCell({ command: 'live', camera, size }).then(
        (picture) => ({ picture, askedAt, problem: undefined }),
        (error) => ({ problem: messageOf(error) }),
      );
      if (!wanted) return;
      setLive((before) => ({ ...before, ...news }));
      timer = window.setTimeout(next, news.problem ? RETRY_MS : PAUSE_MS);
    };
    void next();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [camera, isVisible, element]);
  return live;
}
