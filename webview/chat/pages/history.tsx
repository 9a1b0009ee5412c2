import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { maxLineCharacters, type SearchResult } from '../../../extension/protocol/chat-view';
import { host, useMessage } from '../host';
import { Notice } from '../notice';
import { useStrayFocus } from '../use-stray-focus';
import { walkWith } from '../walk';
import { HistoryEntry } from './history-entry';
import { Page, type PageProps } from './page';

/** The saved conversations, latest first. */
export function History(props: PageProps): VNode {
  const [query, setQuery] = useState('');
  const [found, setFound] = useState<{ result: SearchResult; openId: string | null }>();
  const search = useRef<HTMLInputElement>(null);
  useMessage('found', (message) => message.result.query === query && setFound(message));
  useLayoutEffect(() => host.post({ kind: 'search', query }), [query]);
  useStrayFocus(search);

  const { conversations = [], problems = [] } = found?.result ?? {};
  return (
    <Page title="History" {...props}>
      <div class="history" onKeyDown={(event) => walkWith(event, '[type=search], .open')}>
        <input
          ref={search}
          type="search"
          aria-label="Search conversations"
          placeholder="Search"
          maxLength={maxLineCharacters}
          value={query}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
        <p class={conversations.length > 0 ? 'screen-reader-only' : 'muted'} role="status">
          {found && describe(found.result)}
        </p>
        <ul aria-label="Conversations">
          {conversations.map((summary) => (
            <HistoryEntry
              key={summary.id}
              {...summary}
              isOpen={summary.id === found?.openId}
              onOpened={props.onClose}
            />
          ))}
        </ul>
        {problems.map((problem) => (
          <Notice key={problem} kind="info" text={problem} />
        ))}
      </div>
    </Page>
  );
}

function describe({ query, conversations: { length } }: SearchResult): string {
  if (length > 0) return length === 1 ? '1 conversation' : `${length} conversations`;
  return query.trim() === '' ? 'No conversations yet.' : 'No conversation has all of these words.';
}
