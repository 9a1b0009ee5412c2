import type { ComponentChildren, VNode } from 'preact';
import type { ChatQuestion } from '../../../extension/protocol/chat-view';
import { Attachments } from '../attachments';
import { Tool } from '../tool';

interface Props extends ChatQuestion {
  onEdit?: () => void;
  /** Its pager. */
  children?: ComponentChildren;
}

export function Question({ question, attachments, onEdit, children }: Props): VNode {
  return (
    <article class="question" aria-label="You" tabIndex={-1}>
      <h2 class="screen-reader-only">You</h2>
      <div class="bubble">
        <Attachments attachments={attachments} />
        <p>{question}</p>
      </div>
      {onEdit && <Tool icon="edit" label="Edit question" onClick={onEdit} />}
      {children}
    </article>
  );
}
