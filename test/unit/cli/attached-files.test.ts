import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { readAttachments } from '../../../extension/cli/attached-files';
import { scratchFolder } from '../../support/scratch-folder';

function attach(name: string, text: string) {
  const folder = scratchFolder();
  writeFileSync(join(folder, '.shardscopeignore'), 'ignored.py');
  writeFileSync(join(folder, name), text);
  return readAttachments([join(folder, name)]);
}

it('attaches a file with its name and language', async () => {
  expect(await attach('a.py', 'x = 1\r\n')).toEqual([
    { kind: 'file', name: expect.stringMatching(/a\.py$/), language: 'py', text: 'x = 1\n' },
  ]);
});

it.each([
  ['.env', /holds secrets.*--file -/, 'A=1'],
  ['ignored.py', /excluded by .*\.shardscopeignore/, ''],
  ['notes.txt', /private key/, '-----BEGIN RSA PRIVATE KEY-----\n'],
  ['large.txt', /is 2 MiB, and the limit is 1 MiB/, 'a'.repeat(2 ** 21)],
  ['a.out', /is not text/, '\0'],
  ['a.png', /--image/, ''],
])('refuses %s: %s', (name, message, text) => expect(attach(name, text)).rejects.toThrow(message));
