import type { Attachment, Turn } from './turn';

/** Gives those of the turns' attachments whose files have been excluded since they were attached. */
export type FindExcluded = (turns: readonly Pick<Turn, 'attachments'>[]) => Promise<Attachment[]>;

/** The turns, with only the names left of some attachments. */
export function withholding(turns: readonly Turn[], isWithheld: (attachment: Attachment) => boolean): Turn[] {
  return turns.map((turn) => ({
    ...turn,
    attachments: turn.attachments.map((attachment) => (isWithheld(attachment) ? nameOnly(attachment) : attachment)),
  }));
}

/** What may be written to disk of a turn or a draft. */
export function withoutPrivate<Asked extends Pick<Turn, 'attachments'>>(asked: Asked): Asked {
  const attachments = asked.attachments.map((attachment) => (attachment.isPrivate ? nameOnly(attachment) : attachment));
  return { ...asked, attachments };
}

function nameOnly(attachment: Attachment): Attachment {
  return {
    ...(attachment.kind === 'image' ? { ...attachment, data: null } : { ...attachment, text: null }),
    isPrivate: true,
  };
}
