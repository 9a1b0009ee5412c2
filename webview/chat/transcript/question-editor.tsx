import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChatQuestion } from '../../../extension/protocol/chat-view';
import { Button } from '../../common/toolkit';
import { Attachments } from '../attachments';
import { isSendable, MessageInput } from '../composer/message-input';
import type { EditKeeper } from '../composer/use-draft';
import { host } from '../host';

interface Props extends ChatQuestion {
  index: number;
  editKeeper: EditKeeper;
  onClose: () => void;
}

export function QuestionEditor({ question, attachments, index, editKeeper, onClose }: Props): VNode {
  const [text, setText] = useState(question);
  const [kept, setKept] = useState([...attachments.keys()]);
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => input.current?.focus(), []);
  useLayoutEffect(() => editKeeper.keep(text === question ? '' : text), [text]);
  // Another question or another conversation may take its place.
  useLayoutEffect(() => editKeeper.abandon, []);

  const close = (): void => {
    editKeeper.keep('');
    onClose();
  };
  const resend = (): void => {
    if (!isSendable(text)) return;
    host.post({ kind: 'resend', turn: index, text, kept });
    close();
  };
  const closeOnEscape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape' || event.defaultPrevented || event.isComposing) return;
    event.preventDefault();
    close();
  };

  return (
    <div class="question-editor" onKeyDown={closeOnEscape}>
      <div class="box">
        <Attachments
          attachments={attachments.filter((_, at) => kept.includes(at))}
          onRemove={(at) => setKept(kept.toSpliced(at, 1))}
        />
        <MessageInput input={input} label="Edited question" text={text} onChange={setText} onSubmit={resend} />
      </div>
      <p class="muted">The question as it was, and all that follows it, stay as another version.</p>
      <div class="actions">
        <Button disabled={!isSendable(text)} onClick={resend}>
          Resend
        </Button>
        <Button appearance="secondary" onClick={close}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
