import type { Turn } from '../../chat/conversation';
import type { ChatTurn } from '../../protocol/chat-view';
import type { Generation } from '../../protocol/engine-api';
import { EngineStoppedError, messageOf } from '../../protocol/errors';

/** A turn as the panel shows it. */
export function viewOfTurn({ question, reply, ending }: Turn): ChatTurn {
  const view: ChatTurn = { question, reply, notes: [], error: null, tokensPerSecond: null };
  switch (ending?.kind) {
    case undefined:
      return view;
    case 'cancelled':
      return { ...view, notes: [finishNotes.cancelled] };
    case 'failed':
      return { ...view, error: describeFailure(ending.error) };
    case 'generated':
      return {
        ...view,
        notes: notesOn(ending.generation),
        tokensPerSecond: ending.generation.generatedTokensPerSecond || null,
      };
  }
}

export function describeFailure(error: unknown): string {
  return error instanceof EngineStoppedError ? `${error.message} The next request restarts it.` : messageOf(error);
}

const finishNotes = {
  cancelled: 'Stopped.',
  length: 'The reply reached its length limit.',
  context: 'The context is full, so the reply ends here. Start a new chat, or raise the setting shardscope.context.',
};

function notesOn({ text, finish, omittedMessages: omitted }: Generation): string[] {
  const notes: string[] = [];
  if (omitted > 0) {
    const which = omitted === 1 ? 'The oldest message was' : `The ${omitted} oldest messages were`;
    notes.push(`${which} left out, to fit the model's context.`);
  }
  if (finish !== 'stop') notes.push(finishNotes[finish]);
  else if (text.trim() === '') notes.push('The model ended its turn without writing anything.');
  return notes;
}
