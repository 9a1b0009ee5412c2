import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ChatTurn } from '../../../extension/protocol/chat-view';
import { Icon } from '../../common/icon';
import { Button } from '../../common/toolkit';
import { host } from '../host';
import { Markdown } from '../markdown/markdown';
import { Notice } from '../notice';
import { CopyTool, Tool } from '../tool';
import { Pager } from './pager';

interface Props {
  turn: ChatTurn;
  index: number;
  isLatest: boolean;
  hasGraph: boolean;
  onEdit: () => void;
}

const retry = (): void => host.post({ kind: 'retry' });

export function Reply(props: Props): VNode {
  const { turn, index, isLatest, onEdit } = props;
  const { reasoning, reply, notes, error, isFinished } = turn;
  return (
    <article class="reply" aria-label="Reply" aria-busy={!isFinished} tabIndex={-1}>
      <h2 class="screen-reader-only">{turn.author?.name ?? 'The model'}</h2>
      {/\S/.test(reasoning) && <Reasoning text={reasoning} isUnderWay={!isFinished && reply === ''} />}
      <Markdown source={reply} turn={index} />
      {notes.map((note) => (
        <Notice key={note} kind="info" text={note} />
      ))}
      {error !== null && (
        <Notice kind="error" text={error} isOld={!isLatest}>
          {isLatest && <Button onClick={retry}>Try Again</Button>}
          {isLatest && reply === '' && (
            <Button appearance="secondary" onClick={onEdit}>
              Edit Question
            </Button>
          )}
        </Notice>
      )}
      {isFinished && <Footer {...props} />}
    </article>
  );
}

/** Folded, and plain text: code in it is a draft, not something to copy. */
function Reasoning({ text, isUnderWay }: { text: string; isUnderWay: boolean }): VNode {
  const [isOpen, setOpen] = useState(false);
  const words = text.match(/\S+/g)?.length ?? 0;
  return (
    <details class="reasoning muted" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
        {isUnderWay ? 'Reasoning…' : 'Reasoning'} <span class="count">{words === 1 ? '1 word' : `${words} words`}</span>
      </summary>
      {isOpen && <p>{text.trim()}</p>}
    </details>
  );
}

function Footer({ turn: { reply, error, speed, author, versions }, index, isLatest, hasGraph }: Props): VNode {
  const byline = author ? `${author.name} on ${author.devices}. ` : '';
  return (
    <footer class="muted">
      <Pager turn={index} message="reply" {...versions.reply} />
      {reply !== '' && <CopyTool label="Copy reply" text={reply} />}
      {isLatest && error === null && <Tool icon="refresh" label="Regenerate" onClick={retry} />}
      {hasGraph && error === null && (
        <Tool icon="type-hierarchy-sub" label="Show its graph" onClick={() => host.post({ kind: 'showGraph' })} />
      )}
      {speed && (
        <span class="speed" title={byline + speed.details}>
          {speed.tokensPerSecond.toFixed(1)} tokens/s
        </span>
      )}
    </footer>
  );
}
