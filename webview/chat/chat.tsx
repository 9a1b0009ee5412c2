import type { VNode } from 'preact';
import { useEffect, useReducer } from 'preact/hooks';
import type { ChatState, ToChat } from '../../extension/protocol/chat-view';
import { Composer } from './composer';
import { host } from './host';
import { ModelBar } from './model-bar';
import { Transcript } from './transcript';

export function Chat(): VNode | null {
  const [state, receive] = useReducer(reduce, undefined);
  useEffect(() => {
    const stopListening = host.listen(receive);
    host.post({ kind: 'ready' });
    return stopListening;
  }, []);

  if (!state) return null;
  return (
    <main class="chat">
      <Transcript state={state} />
      <Composer isBusy={state.activity !== null || state.waiting !== null} />
      <ModelBar model={state.model} />
    </main>
  );
}

function reduce(state: ChatState | undefined, message: ToChat): ChatState | undefined {
  if (message.kind === 'state') return message.state;
  if (!state) return undefined;
  switch (message.kind) {
    case 'activity':
      return { ...state, activity: message.activity };
    case 'text': {
      const last = state.turns.at(-1);
      if (!last) return state;
      const turns = state.turns.with(-1, { ...last, reply: last.reply + message.text });
      return { ...state, turns, activity: { kind: 'writing' } };
    }
    case 'draft':
      return state;
  }
}
