import { useEffect, useReducer } from 'preact/hooks';
import type { FromInspector, Task } from '../../../extension/protocol/inspector-view';
import { emptyFeed, reduceFeed, type Feed, type News } from './feed';
import { host, type Message } from './host';
import { readSnapshot } from './read-snapshot';

/** The feed, and the ways to act on it. */
export interface Line extends Feed {
  tell: (news: News) => void;
  /** Posts a task, which is pending until the extension is done with it. */
  ask: (request: Extract<FromInspector, { kind: Task }>) => void;
}

export function useFeed(): Line {
  const [feed, tell] = useReducer(reduceFeed, emptyFeed);
  useEffect(() => {
    // Reading a snapshot takes a while, and what follows it must not overtake it.
    let queue = Promise.resolve();
    const stopListening = host.listen((message) => {
      queue = queue.then(async () => tell(await interpret(message)));
    });
    host.post({ kind: 'ready' });
    return stopListening;
  }, []);

  const ask: Line['ask'] = (request) => {
    tell({ kind: 'asked', task: request.kind });
    host.post(request);
  };
  return { ...feed, tell, ask };
}

async function interpret(message: Message): Promise<News> {
  if (message.kind !== 'snapshot' && message.kind !== 'comparison') return message;
  try {
    const step = await readSnapshot(message.snapshot);
    return message.kind === 'snapshot'
      ? { kind: 'step', step }
      : { kind: 'baseline', baseline: { name: message.name, step } };
  } catch (error) {
    const text = error instanceof Error ? error.message : String(error);
    return message.kind === 'snapshot'
      ? { kind: 'status', text, isError: true }
      : { kind: 'done', task: 'compare', error: `${message.name}: ${text}` };
  }
}
