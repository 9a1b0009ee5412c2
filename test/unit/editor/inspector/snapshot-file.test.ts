import { describe, expect, it, vi } from 'vitest';
import { readSnapshotFile } from '../../../../extension/editor/inspector/snapshot-file';
import { fileWith, snapshot } from './snapshots';

const saved = JSON.stringify(snapshot());

describe('a saved snapshot', () => {
  it('opens without the optional fields, with unknown ones, and after a byte order mark', async () => {
    for (const text of [saved, JSON.stringify({ ...snapshot(), later: true }), `\ufeff${saved}`]) {
      expect(await readSnapshotFile(fileWith(text))).toEqual(snapshot());
    }
  });

  it.each([
    ['cut short', saved.slice(0, 200), /^a.json is damaged.*JSON.*Save the snapshot again\.$/],
    ['empty', '', /^a.json is damaged/],
    ['something else', '[]', /or is not a snapshot: .*expected object/],
    ['wrong in a field', saved.replace('"bytes":64', '"bytes":-1'), /nodes\[0\]\.shards\[0\]\.bytes: /],
    ['newer', '{"version":2}', /format version 2, and this Shardscope reads version 1\. Update the extension\.$/],
  ])('is refused if it is %s', async (_, text, message) => {
    await expect(readSnapshotFile(fileWith(text))).rejects.toThrow(message);
  });

  it('is not even read if it is too large', async () => {
    const read = vi.fn();
    await expect(readSnapshotFile({ name: 'a.json', size: async () => 2 ** 31, read })).rejects.toThrow(
      /^a.json is 2 GiB, and the inspector opens snapshots of up to 128 MiB/,
    );
    expect(read).not.toHaveBeenCalled();
  });
});
