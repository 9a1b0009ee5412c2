import type { Attachment, Turn } from './turn';

type Attached = Pick<Turn, 'attachments'>;

/** Gives those of the turns' attachments whose files have been excluded since they were attached. */
export type FindExcluded = (turns: readonly Attached[]) => Promise<Attachment[]>;

/** The turns, with only the names left of the `withheld` attachments. */
export const withholding = (turns: readonly Turn[], withheld: Attachment[]): Turn[] =>
  turns.map((turn) => without(turn, (attachment) => withheld.includes(attachment)));

/** What may be written to disk of a turn or a draft. */
export const withoutPrivate = <Asked extends Attached>(asked: Asked): Asked =>
  without(asked, ({ isPrivate = false }) => isPrivate);

function without<Asked extends Attached>(asked: Asked, isWithheld: (attachment: Attachment) => boolean): Asked {
  const attachments = asked.attachments.map((attachment) =>
    isWithheld(attachment) ? nameOnly(attachment) : attachment,
  );
  return { ...asked, attachments };
}

function nameOnly(attachment: Attachment): Attachment {
  return {
    ...(attachment.kind === 'image' ? { ...attachment, data: null } : { ...attachment, text: null }),
    isPrivate: true,
  };
}
