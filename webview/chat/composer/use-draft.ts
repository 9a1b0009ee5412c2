import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import * as z from 'zod';
import { host, useMessage } from '../host';

const unsentSchema = z.object({ draft: z.string(), edit: z.string().default('') });
type Unsent = z.infer<typeof unsentSchema>;

/** Looks after the new text of an earlier question until that is resent or cancelled. */
export interface EditKeeper {
  /** Empty if nothing would be lost. */
  keep: (edit: string) => void;
  /** Moves what is kept to the message box. */
  abandon: () => void;
}

interface Draft {
  draft: string;
  setDraft: (draft: string) => void;
  editKeeper: EditKeeper;
}

/** The unsent text. It outlives the page, and gains any question that the extension hands back. */
export function useDraft(): Draft {
  const [unsent, setUnsent] = useState(() => withEditInDraft(host.loadState(unsentSchema) ?? { draft: '', edit: '' }));
  useLayoutEffect(() => host.saveState(unsent), [unsent]);
  useMessage('draft', ({ text }) => setUnsent(({ draft, edit }) => ({ draft: joined(text, draft), edit })));
  const editKeeper = useMemo<EditKeeper>(
    () => ({
      keep: (edit) => setUnsent(({ draft }) => ({ draft, edit })),
      abandon: () => setUnsent(withEditInDraft),
    }),
    [],
  );
  return { draft: unsent.draft, setDraft: (draft) => setUnsent(({ edit }) => ({ draft, edit })), editKeeper };
}

const joined = (...texts: string[]): string => texts.filter((text) => text !== '').join('\n\n');

const withEditInDraft = ({ draft, edit }: Unsent): Unsent => ({ draft: joined(edit, draft), edit: '' });
