import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { ChatState } from '../../../extension/protocol/chat-view';
import { Banners } from '../banners';
import { Tool } from '../tool';
import './pages.css';

export interface PageProps {
  state: ChatState;
  onClose: () => void;
}

/** Covers the conversation, and takes the focus to its first field. */
export function Page({
  title,
  state,
  onClose,
  children,
}: PageProps & { title: string; children: ComponentChildren }): VNode {
  const page = useRef<HTMLElement>(null);
  useLayoutEffect(() => page.current?.querySelector<HTMLElement>('input, textarea')?.focus(), []);
  const closeOnEscape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return;
    // A field takes effect when it loses the focus.
    if (event.target instanceof HTMLElement) event.target.blur();
    onClose();
  };
  return (
    <section class="page" aria-label={title} ref={page} tabIndex={-1} onKeyDown={closeOnEscape}>
      <header>
        <Tool icon="arrow-left" label="Back to the conversation (Escape)" onClick={onClose} />
        <h1>{title}</h1>
      </header>
      <div class="content">{children}</div>
      <Banners state={state} />
    </section>
  );
}
