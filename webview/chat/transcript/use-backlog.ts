import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const turnsAtOnce = 20;
const nearPixels = 600;

interface Backlog {
  /** How many of the oldest turns are not rendered. */
  hidden: number;
  reveal: () => void;
  onScroll: () => void;
}

/** A long conversation opens with its latest turns. The others are rendered as the reader scrolls up to them. */
export function useBacklog(scroller: RefObject<HTMLElement | null>, turns: number): Backlog {
  const [first, setFirst] = useState(turns - turnsAtOnce);
  const hidden = Math.max(0, Math.min(first, turns - turnsAtOnce));
  // What a shorter version has brought into view is not hidden again by a longer one.
  if (hidden < first) setFirst(hidden);
  const fromEnd = useRef<number | undefined>(undefined);

  const reveal = (): void => {
    if (!scroller.current || hidden === 0) return;
    fromEnd.current = scroller.current.scrollHeight - scroller.current.scrollTop;
    setFirst(hidden - turnsAtOnce);
  };
  // What the reader is looking at stays where it is.
  useLayoutEffect(() => {
    if (scroller.current && fromEnd.current !== undefined) {
      scroller.current.scrollTop = scroller.current.scrollHeight - fromEnd.current;
    }
    fromEnd.current = undefined;
  }, [hidden]);

  const onScroll = (): void => {
    if (scroller.current && scroller.current.scrollTop < nearPixels) reveal();
  };
  return { hidden, reveal, onScroll };
}
