import type { TextAttachment } from './turn';

export interface CodeTask {
  question: string;
  /** The editor's errors and warnings in the code go with it. */
  readsProblems?: boolean;
  /** The reply's code is for another file than the one that was asked about. */
  isReadOnly?: boolean;
}

/** What the editor's menu asks about a piece of code. */
export const codeTasks = {
  explain: { question: 'Explain what this code does and how it works.' },
  fix: {
    question: 'Fix this code. Give all of the corrected code in one code block, then say briefly what was wrong.',
    readsProblems: true,
  },
  document: {
    question:
      "Add documentation comments to this code, in its language's usual style, and change nothing else. " +
      'Give all of it in one code block.',
  },
  test: {
    question: "Write unit tests for this code, edge cases included, with its language's usual test framework.",
    isReadOnly: true,
  },
} satisfies Record<string, CodeTask>;

/** A problem's message may quote the code, so the privacy rules take it for a part of the same file. */
export function attachmentsFor(
  { isReadOnly }: CodeTask,
  code: TextAttachment,
  problems?: TextAttachment,
): TextAttachment[] {
  const { isPrivate, origin } = code;
  return (problems ? [code, problems] : [code]).map((attachment) => ({ ...attachment, isPrivate, origin, isReadOnly }));
}
