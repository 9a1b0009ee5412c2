import type { RefObject } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { mentionOf, unfinishedMention } from '../../../extension/base/mentions';
import type { FileSuggestion } from '../../../extension/protocol/chat-view';
import { host, useMessage } from '../host';

export interface Mentions {
  files: FileSuggestion[];
  selected: number;
  /** Suggests files for the mention at the caret, if there is one. */
  follow: () => void;
  close: () => void;
  choose: (index: number) => void;
  /** True if the key was for the list. */
  takeKey: (key: string) => boolean;
}

/** The files that are suggested while a mention is being typed. */
export function useMentions(input: RefObject<HTMLTextAreaElement | null>, onChange: (text: string) => void): Mentions {
  const [{ files, selected }, setList] = useState({ files: [] as FileSuggestion[], selected: 0 });
  const asked = useRef<string | undefined>(undefined);
  const typed = (): string | undefined =>
    input.current ? unfinishedMention(input.current.value.slice(0, input.current.selectionStart)) : undefined;

  useMessage('files', (answer) => {
    if (answer.typed === asked.current && answer.typed === typed()) setList({ files: answer.files, selected: 0 });
  });
  const close = (): void => {
    asked.current = undefined;
    if (files.length > 0) setList({ files: [], selected: 0 });
  };
  const follow = (): void => {
    asked.current = typed();
    if (asked.current === undefined) close();
    else host.post({ kind: 'suggestFiles', typed: asked.current });
  };
  const choose = (index: number): void => {
    const [box, file, start] = [input.current, files[index], typed()];
    close();
    if (!box || !file || start === undefined) return;
    box.setRangeText(`${mentionOf(file.path)} `, box.selectionStart - start.length - 1, box.selectionStart, 'end');
    onChange(box.value);
  };
  const move = (by: number): void => setList({ files, selected: (selected + by + files.length) % files.length });

  const actions: Record<string, () => void> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => choose(selected),
    Tab: () => choose(selected),
    Escape: close,
  };
  const takeKey = (key: string): boolean => {
    const action = files.length > 0 ? actions[key] : undefined;
    if (action) action();
    else if (/^(ArrowLeft|ArrowRight|Home|End)$/.test(key)) close();
    return action !== undefined;
  };
  return { files, selected, follow, close, choose, takeKey };
}
