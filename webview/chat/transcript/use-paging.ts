import { createContext, type RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { FromChat } from '../../../extension/protocol/chat-view';
import { host } from '../host';

type Version = Omit<Extract<FromChat, { kind: 'showVersion' }>, 'kind'>;

interface Pagers {
  isLocked: boolean;
  /** Shows the version before or after the one that is shown. */
  page: (shown: Version, step: number) => void;
}

export const Paging = createContext<Pagers>({ isLocked: true, page: () => undefined });

/** That of the pager's element while it shows this version. */
export const pagerId = ({ turn, message, index }: Version): string => `pager-${turn}-${message}-${index}`;

/**
 * Asks for another version. Once that is shown, its pager gets the focus and the place on screen that the old one had,
 * so that a key or a click can be repeated. `announcement` then tells a screen reader which version it is.
 */
export function usePaging(
  scroller: RefObject<HTMLElement | null>,
  isLocked: boolean,
): { pagers: Pagers; announcement: string } {
  const awaited = useRef<{ version: Version; step: number; top: number } | undefined>(undefined);
  const [announcement, announce] = useState('');

  useLayoutEffect(() => {
    if (!awaited.current) return;
    const { version, step, top } = awaited.current;
    const pager = document.getElementById(pagerId(version));
    if (!pager) return;
    awaited.current = undefined;
    pager.querySelectorAll('button')[step < 0 ? 0 : 1]?.focus({ preventScroll: true });
    scroller.current?.scrollBy(0, pager.getBoundingClientRect().top - top);
    announce(pager.ariaLabel ?? '');
  });

  const pagers = useMemo<Pagers>(
    () => ({
      isLocked,
      page(shown, step) {
        const version = { ...shown, index: shown.index + step };
        const top = document.getElementById(pagerId(shown))?.getBoundingClientRect().top ?? 0;
        awaited.current = { version, step, top };
        host.post({ kind: 'showVersion', ...version });
      },
    }),
    [isLocked],
  );
  return { pagers, announcement };
}
