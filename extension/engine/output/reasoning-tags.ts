// For reasoning that the parser of a model's template has let through: the template knows of none, or the reply
// leaves out the opening tag.

export const reasoningTags = ['<think>', '</think>'] as const;

const [opening, closing] = reasoningTags;

/** Unless the reply `isWhole`, an end of it that may grow into a tag is in neither part. */
export function splitReasoning(reply: string, isWhole: boolean): { reasoning: string; text: string } {
  const trimmed = reply.trimStart();
  const isOpened = trimmed.startsWith(opening);
  if (!isOpened && !isWhole && isUnfinishedTag(trimmed)) return { reasoning: '', text: '' };

  const body = isOpened ? trimmed.slice(opening.length) : reply;
  const end = body.indexOf(closing);
  if (end >= 0 && (isOpened || !quotesWhatFollows(body.slice(0, end)))) {
    return { reasoning: body.slice(0, end), text: body.slice(end + closing.length).trimStart() };
  }
  const certain = isWhole ? body : withoutUnfinishedTag(body);
  return isOpened ? { reasoning: certain, text: '' } : { reasoning: '', text: certain };
}

/** An answer may be about these tags. */
function quotesWhatFollows(text: string): boolean {
  const isInCode = text.split('`').length % 2 === 0;
  return isInCode || text.includes(opening) || /[\s(]["']$/.test(text);
}

const isUnfinishedTag = (text: string): boolean => reasoningTags.some((tag) => tag.startsWith(text));

function withoutUnfinishedTag(text: string): string {
  const start = text.lastIndexOf('<');
  return start >= 0 && closing.startsWith(text.slice(start)) ? text.slice(0, start) : text;
}
