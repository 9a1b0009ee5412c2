import type { VNode } from 'preact';
import type { ChatTurn } from '../../extension/protocol/chat-view';
import { Button } from '../common/toolkit';
import { host } from './host';
import { Markdown } from './markdown';
import { Notice } from './notice';

export function Turn({ turn, canRetry }: { turn: ChatTurn; canRetry: boolean }): VNode {
  return (
    <>
      <Question text={turn.question} />
      <article class="reply" aria-label="Reply">
        <Markdown source={turn.reply} />
        {turn.notes.map((note) => (
          <Notice key={note} kind="info" text={note} />
        ))}
        {turn.error !== null && (
          <Notice kind="error" text={turn.error}>
            {canRetry && <Button onClick={() => host.post({ kind: 'retry' })}>Try Again</Button>}
          </Notice>
        )}
        {turn.tokensPerSecond !== null && <p class="speed muted">{turn.tokensPerSecond.toFixed(1)} tokens/s</p>}
      </article>
    </>
  );
}

export function Question({ text }: { text: string }): VNode {
  return (
    <article class="question" aria-label="You">
      {text}
    </article>
  );
}
