import { expect, it } from 'vitest';
import { problemsAttachment } from '../../../extension/chat/attachments';
import { attachmentsFor, codeTasks } from '../../../extension/chat/code-tasks';
import { targetsOf } from '../../../extension/chat/edit-targets';
import { turn } from './turns';

it.each([true, undefined])("gives a fix's problems the file and the privacy (%s) of its code", (isPrivate) => {
  const origin = { uri: 'file:///a.py', line: 2, column: 0 };
  const code = { kind: 'selection', name: 'a.py:3', language: 'python', text: 'hunter2', origin, isPrivate } as const;
  const problems = problemsAttachment([
    { uri: origin.uri, path: 'a.py', line: 3, severity: 'error', message: 'No hunter2.' },
  ]);
  const attachments = attachmentsFor(codeTasks.fix, code, problems);
  expect(attachments).toEqual([code, { ...problems, origin, isPrivate }]);
  expect(targetsOf([turn('Fix', { attachments })], undefined)).toMatchObject([{ focus: { text: 'hunter2' } }]);
});
