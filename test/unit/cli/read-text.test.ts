import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { readLines } from '../../../extension/cli/read-text';

it('reads piped lines whole, up to one in another encoding', async () => {
  const bytes = Buffer.concat([Buffer.from('\uFEFFcafé\r\n漢字\n'), Buffer.from('café\n', 'latin1')]);
  const chunks = [...bytes].map((byte) => Buffer.of(byte));
  const lines = readLines(Readable.from(chunks, { objectMode: false }), 'Standard input');
  expect([(await lines.next()).value, (await lines.next()).value]).toEqual(['café', '漢字']);
  await expect(lines.next()).rejects.toThrow('Standard input is not valid UTF-8');
});
