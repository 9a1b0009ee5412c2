import type { VNode } from 'preact';
import type { ChatQuestion } from '../../../extension/protocol/chat-view';
import { Attachments } from '../attachments';
import { Tool } from '../tool';

export function Question({ question, attachments, onEdit }: ChatQuestion & { onEdit?: () => void }): VNode {
  return (
    <article class="question" aria-label="You" tabIndex={-1}>
      <h2 class="screen-reader-only">You</h2>
      <div class="bubble">
        <Attachments attachments={attachments} />
        <p>{question}</p>
      </div>
      {onEdit && <Tool icon="edit" label="Edit question" onClick={onEdit} />}
    </article>
  );
}
