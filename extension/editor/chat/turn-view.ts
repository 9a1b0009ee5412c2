import { imageTypeOf } from '../../chat/image-type';
import type { Attachment, Ending, Turn } from '../../chat/turn';
import { notesOn } from '../../chat/turn-notes';
import type { ChatAttachment, ChatState, ChatTurn } from '../../protocol/chat-view';
import { describeDevices } from '../model-label';

/** In base64. A larger image would slow every message that carries it. */
const maxPreviewLength = 2 ** 21;

/** A turn as the panel shows it. */
export function viewOfTurn(turn: Turn, index: number, turns: readonly Turn[]): ChatTurn {
  const { question, attachments, reasoning, reply, author, ending } = turn;
  return {
    question,
    attachments: attachments.map(viewOfAttachment),
    reasoning,
    reply,
    isFinished: ending !== undefined,
    notes: notesOn(turns, index),
    error: ending?.kind === 'failed' ? ending.message : null,
    author: author ? { name: author.name, devices: describeDevices(author.devices) } : null,
    speed: ending?.kind === 'generated' ? speedOf(ending) : null,
  };
}

export function viewOfAttachment(attachment: Attachment): ChatAttachment {
  const { kind, name, isPrivate = false } = attachment;
  const data = attachment.kind === 'image' ? attachment.data : null;
  const type = data !== null && data.length <= maxPreviewLength && imageTypeOf(data);
  return { kind, name, isPrivate, preview: type ? `data:${type};base64,${data}` : null };
}

/** How full the latest reply left the context. */
export function viewOfContext(turns: readonly Turn[]): ChatState['context'] {
  const { author, ending } = turns.findLast((turn) => turn.ending?.kind === 'generated') ?? {};
  if (!author || ending?.kind !== 'generated') return null;
  const { promptTokens, generatedTokens, omittedTurns } = ending;
  return { usedTokens: promptTokens + generatedTokens, size: author.context, omittedTurns };
}

function speedOf(ending: Extract<Ending, { kind: 'generated' }>): ChatTurn['speed'] {
  const { tokensPerSecond, promptTokens, reusedTokens, generatedTokens, draftedTokens, acceptedTokens } = ending;
  if (tokensPerSecond <= 0) return null;
  const details = [
    `Read ${promptTokens - reusedTokens} tokens, and had ${reusedTokens} in the cache.`,
    `Wrote ${generatedTokens}.`,
    ...(draftedTokens > 0 ? [`Accepted ${acceptedTokens} of ${draftedTokens} drafted.`] : []),
  ];
  return { tokensPerSecond, details: details.join(' ') };
}
