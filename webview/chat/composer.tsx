import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import * as z from 'zod';
import { IconButton } from '../common/toolkit';
import { host } from './host';

const savedSchema = z.object({ draft: z.string() });

/** The message box. While `isBusy` it can be typed in, but stops instead of sending. */
export function Composer({ isBusy }: { isBusy: boolean }): VNode {
  const [draft, setDraft] = useDraft();
  const input = useRef<HTMLTextAreaElement>(null);
  const canSend = !isBusy && draft.trim() !== '';

  useEffect(() => {
    // VS Code focuses the page, not an element in it. A click that brought the focus then moves it on.
    const focusInput = (): void => {
      if (document.hasFocus() && document.activeElement === document.body) input.current?.focus();
    };
    focusInput();
    window.addEventListener('focus', focusInput);
    return () => window.removeEventListener('focus', focusInput);
  }, []);

  const send = (): void => {
    if (!canSend) return;
    host.post({ kind: 'send', text: draft });
    setDraft('');
    input.current?.focus();
  };
  const stop = (): void => {
    host.post({ kind: 'stop' });
    input.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.isComposing) return;
    if (event.key === 'Escape' && isBusy) stop();
    if (event.key === 'Enter' && !event.shiftKey) {
      event.preventDefault();
      send();
    }
  };

  return (
    <div class="composer">
      <textarea
        ref={input}
        aria-label="Message"
        placeholder="Ask anything"
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      {isBusy ? (
        <IconButton key="stop" icon="stop-circle" label="Stop (Escape)" onClick={stop} />
      ) : (
        <IconButton key="send" icon="send" label="Send (Enter)" disabled={!canSend} onClick={send} />
      )}
    </div>
  );
}

/** The unsent text. It outlives the page, and gains any question that the extension hands back. */
function useDraft(): [string, (draft: string) => void] {
  const [draft, setDraft] = useState(() => host.loadState(savedSchema)?.draft ?? '');
  useLayoutEffect(() => host.saveState({ draft }), [draft]);
  useLayoutEffect(
    () =>
      host.listen((message) => {
        if (message.kind === 'draft') setDraft((typed) => (typed ? `${message.text}\n\n${typed}` : message.text));
      }),
    [],
  );
  return [draft, setDraft];
}
