import { inertMarkdown } from './inert-markdown';
import { fenced, oneLine } from './quoting';
import type { Attachment, Turn } from './turn';
import { notesOn } from './turn-notes';

/** A conversation as a Markdown document, in which nothing runs or loads. */
export function exportMarkdown(title: string, turns: readonly Turn[]): string {
  const blocks = turns.flatMap((turn, index) => [
    '## You',
    ...turn.attachments.flatMap(attachmentBlocks),
    // A question is plain text, which is seldom meant as Markdown.
    /^\p{L}[\p{L}\p{N} ,.;:?!'’"()/-]*$/u.test(turn.question) ? turn.question : fenced(turn.question, 'text'),
    `## ${escaped(turn.author?.name ?? 'Model')}`,
    ...(turn.reasoning.trim() === '' ? [] : ['Reasoning:', fenced(turn.reasoning.trim(), 'text')]),
    inertMarkdown(turn.reply),
    ...notesOn(turns, index).map(remark),
    turn.ending?.kind === 'failed' ? remark(turn.ending.message) : '',
  ]);
  return `${[`# ${escaped(title)}`, ...blocks].filter((block) => block !== '').join('\n\n')}\n`;
}

function attachmentBlocks(attachment: Attachment): string[] {
  const heading = `Attached: ${escaped(attachment.name)}`;
  if (attachment.isPrivate) return [`${heading} (private, so not exported)`];
  if (attachment.kind === 'image') return [`${heading} (an image)`];
  return [heading, fenced(attachment.text ?? '', attachment.language)];
}

const remark = (text: string): string => `> ${escaped(text)}`;

const escaped = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>&#~|$]/g, '\\$&');
