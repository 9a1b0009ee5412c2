import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { maxLineCharacters, type ConversationSummary } from '../../../extension/protocol/chat-view';
import { host } from '../host';
import { Tool } from '../tool';

interface Props extends ConversationSummary {
  isOpen: boolean;
  onOpened: () => void;
}

export function HistoryEntry({ id, title, updatedAt, messages, excerpt, foundIn, isOpen, onOpened }: Props): VNode {
  const [isRenaming, setRenaming] = useState<boolean>();
  const button = useRef<HTMLButtonElement>(null);
  useLayoutEffect(() => {
    if (isRenaming === false && document.activeElement === document.body) button.current?.focus();
  }, [isRenaming]);

  if (isRenaming) {
    const finish = (typed: string): void => {
      if (typed !== title) host.post({ kind: 'rename', id, title: typed });
      setRenaming(false);
    };
    return (
      <li>
        <TitleField title={title} onDone={finish} />
      </li>
    );
  }

  const open = (): void => {
    host.post({ kind: 'open', id, foundIn });
    onOpened();
  };
  const remove = (): void => host.post({ kind: 'delete', id });
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === 'F2') setRenaming(true);
    if (key === 'Delete') remove();
  };
  return (
    <li aria-current={isOpen} onKeyDown={onKeyDown}>
      <button class="open" ref={button} title={title} onClick={open}>
        <span class="title">{title}</span>
        {excerpt !== null && <span class="excerpt muted">{excerpt}</span>}
        <span class="when muted">
          {describeTime(new Date(updatedAt))} · {messages} messages
        </span>
      </button>
      <div class="tools">
        <Tool icon="edit" label="Rename (F2)" onClick={() => setRenaming(true)} />
        <Tool icon="export" label="Export as Markdown" onClick={() => host.post({ kind: 'export', id })} />
        <Tool icon="trash" label="Delete" onClick={remove} />
      </div>
    </li>
  );
}

/** Enter and Escape both leave the field, which is when it is done. */
function TitleField({ title, onDone }: { title: string; onDone: (typed: string) => void }): VNode {
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!field.current || event.isComposing || !['Enter', 'Escape'].includes(event.key)) return;
    event.preventDefault();
    if (event.key === 'Escape') field.current.value = title;
    field.current.blur();
  };
  return (
    <input
      ref={field}
      aria-label="Title"
      maxLength={maxLineCharacters}
      defaultValue={title}
      onKeyDown={onKeyDown}
      onBlur={(event) => onDone(event.currentTarget.value)}
    />
  );
}

function describeTime(time: Date): string {
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(undefined, isToday ? { timeStyle: 'short' } : { dateStyle: 'medium' });
}
