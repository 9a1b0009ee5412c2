import type { Turn } from '../../chat/turn';
import { notesOn } from '../../chat/turn-notes';
import type { ChatTurn } from '../../protocol/chat-view';

/** A turn as the panel shows it. */
export function viewOfTurn({ question, reply, ending }: Turn, index: number, turns: readonly Turn[]): ChatTurn {
  return {
    question,
    reply,
    notes: notesOn(turns, index),
    error: ending?.kind === 'failed' ? ending.message : null,
    tokensPerSecond: (ending?.kind === 'generated' && ending.tokensPerSecond) || null,
  };
}
