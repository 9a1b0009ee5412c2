import { useLayoutEffect, useState } from 'preact/hooks';
import * as z from 'zod';
import { host, useMessage } from '../host';

const savedSchema = z.object({ draft: z.string() });

/** The unsent text. It outlives the page, and gains any question that the extension hands back. */
export function useDraft(): [string, (draft: string) => void] {
  const [draft, setDraft] = useState(() => host.loadState(savedSchema)?.draft ?? '');
  useLayoutEffect(() => host.saveState({ draft }), [draft]);
  useMessage('draft', ({ text }) => setDraft((typed) => (typed ? `${text}\n\n${typed}` : text)));
  return [draft, setDraft];
}
