import { describe, expect, it, vi } from 'vitest';
import { maxSnapshotBytes, readSnapshotFile } from '../../../../extension/editor/inspector/snapshot-file';
import { fileWith, snapshot } from './snapshots';

const saved = JSON.stringify(snapshot());

describe('a saved snapshot', () => {
  it('opens without the optional fields, with unknown ones, and after a byte order mark', async () => {
    for (const text of [saved, JSON.stringify({ ...snapshot(), later: true }), `\ufeff${saved}`]) {
      expect(await readSnapshotFile(fileWith(text))).toEqual(snapshot());
    }
  });

  it('opens in UTF-16, as Windows PowerShell saves it', async () => {
    const read = async () => Buffer.from(`\ufeff${saved}\r\n`, 'utf16le');
    expect(await readSnapshotFile({ ...fileWith(saved), read })).toEqual(snapshot());
  });

  it.each([
    ['cut short', saved.slice(0, 200), /^a.json is damaged.*JSON.*Save the snapshot again\.$/],
    ['empty', '', /^a.json is damaged/],
    ['something else', '[]', /or is not a snapshot: .*expected object/],
    ['wrong in a field', saved.replace('"bytes":64', '"bytes":-1'), /nodes\[0\]\.shards\[0\]\.bytes: /],
    ['wrong in a reference', saved.replace('"buffer":0', '"buffer":7'), /^a.json is damaged.*node 0 is in buffer 7/],
    ['newer', '{"version":2}', /format version 2, and this Shardscope reads version 1\. Update the extension\.$/],
  ])('is refused if it is %s', async (_, text, message) => {
    await expect(readSnapshotFile(fileWith(text))).rejects.toThrow(message);
  });

  it('is parsed up to the limits of bytes and of nodes', async () => {
    expect(await readSnapshotFile({ ...fileWith(saved), size: async () => maxSnapshotBytes })).toEqual(snapshot());
    const unclosed = (nodes: number) => fileWith(`{"nodes":[${'{"viewOf":null},'.repeat(nodes)}`);
    await expect(readSnapshotFile(unclosed(250_000))).rejects.toThrow(/damaged.*JSON/);
    await expect(readSnapshotFile(unclosed(250_001))).rejects.toThrow(/^a.json has more than the 250,000 nodes/);
  });

  const listOf = (value: string, count: number) => `[${`${value},`.repeat(count - 1)}${value}]`;
  it.each([
    ['1,000,000 items', () => listOf('{}', 2_000_000)],
    ['50,000 values in one item', () => `[{"shards":${listOf('{}', 60_000)}}]`],
    ['50,000 values in one item', () => '['.repeat(60_000)],
    ['50,000 values in one item', () => `[{"shards":[{"ranges":${listOf('[0,-1]', 20_000)}}]}]`],
    ['50,000 values in one item', () => `[{"shards":[{"ranges":[]},${listOf('[0,1]', 20_000).slice(1)}}]`],
    ['4,000,000 objects', () => listOf(listOf('{}', 1000), 4001)],
    ['8,000,000 lists', () => listOf(listOf('[]', 1000), 8001)],
    ['32,000,000 values', () => listOf(listOf('0', 1000), 32_001)],
  ])('is not parsed if it has more than %s', async (excess, nodes) => {
    await expect(readSnapshotFile(fileWith(`{"version":1,"nodes":${nodes()}}`))).rejects.toThrow(
      `a.json is damaged, or is not a snapshot: it has more than ${excess}. Save the snapshot again.`,
    );
  });

  it('opens with many values in all, and whatever its names hold', async () => {
    const [node] = snapshot().nodes;
    const nodes = Array.from({ length: 5000 }, (_, id) => ({ ...node, id, name: 'a\\' }));
    const large = snapshot({ nodes, model: `"${'[{,'.repeat(60_000)}` });
    expect(await readSnapshotFile(fileWith(JSON.stringify(large)))).toEqual(large);
  });

  it.each([0, 2])('opens with ranges for every token, as a recurrence has them, at an indent of %i', async (indent) => {
    const long = snapshot();
    long.nodes[0].shards[0].ranges = Array.from({ length: 25_000 }, (_, index) => [2048 * index, 2048 * index + 512]);
    expect(await readSnapshotFile(fileWith(JSON.stringify(long, null, indent)))).toEqual(long);
  });

  it('is not even read if it is too large', async () => {
    const read = vi.fn();
    await expect(readSnapshotFile({ name: 'a.json', size: async () => 2 ** 31, read })).rejects.toThrow(
      /^a.json is 2 GiB, and the inspector opens snapshots of up to 128 MiB/,
    );
    expect(read).not.toHaveBeenCalled();
  });
});
