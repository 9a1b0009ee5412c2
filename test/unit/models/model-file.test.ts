import { GGMLQuantizationType, GGUFValueType } from '@huggingface/gguf';
import {
  chmodSync,
  copyFileSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { encodeStrings, encodeUint32, encodeUint64, field } from '../../../extension/models/gguf/encoding';
import { readGgufFile } from '../../../extension/models/gguf/file';
import { ggufLimits } from '../../../extension/models/limits';
import { checkAdapterFile, checkModelFile } from '../../../extension/models/model-file';
import { writeRandomModel } from '../../support/random-model';
import { refusal, scratchFolder, writeBareModel, writeSplitModel, zeros } from './files';
import { tinyCheckpoint } from './tiny-checkpoint';

let folder: string;
let path: string;
beforeEach(() => {
  folder = scratchFolder();
  path = join(folder, 'my model.gguf');
});

const adapter = { 'general.type': field.string('adapter'), 'adapter.type': field.string('lora') };

/** Overwrites the bytes that lie `distance` after `landmark`. */
function patch(landmark: string, distance: number, bytes: Buffer): void {
  const content = readFileSync(path);
  content.set(bytes, content.indexOf(landmark) + landmark.length + distance);
  writeFileSync(path, content);
}

describe('a model', () => {
  it('is described by its header', async () => {
    await writeRandomModel(path, { architecture: 'qwen2', layers: 1, fillIn: true });
    const bytes = statSync(path).size;
    const described = { path, name: 'Random qwen2', architecture: 'qwen2', bytes, canChat: true, canFillIn: true };
    expect(await checkModelFile(path)).toEqual({ ...described, quantisation: '' });
  });

  it('may have any architecture, no name and no tokenizer', async () => {
    const described = { name: 'my model', architecture: 'novel', canChat: false, canFillIn: false };
    expect(await checkModelFile(await writeBareModel(path))).toMatchObject(described);
  });

  it('has a name of one short line, whatever its header holds', async () => {
    await writeBareModel(path, { 'general.name': field.string(`a\x1b[2J\nb\u202e${'c'.repeat(5000)}`) });
    expect((await checkModelFile(path)).name).toBe('a\ufffd[2J\ufffdb\ufffd'.padEnd(200, 'c'));
  });

  it('may be a sparse file above 4 GiB', async () => {
    const headerBytes = statSync(await writeBareModel(path)).size - 4 * 64 * 64;
    patch(zeros.name, 12, encodeUint64(2 ** 25));
    truncateSync(path, headerBytes + 2 ** 33);
    expect(await checkModelFile(path)).toMatchObject({ bytes: headerBytes + 2 ** 33 });
  });

  it('may have a header of many reads, and a token longer than one', async () => {
    const words = [...Array.from({ length: 50_000 }, (_, index) => `a long word ${index}`), 'long'.repeat(2 ** 18)];
    await writeBareModel(path, { 'tokenizer.ggml.tokens': field.strings([...words, '<PRE>', '<SUF>', '<MID>']) });
    expect(await checkModelFile(path)).toMatchObject({ canFillIn: true });
  });

  it.each([
    [true, ['<｜fim▁begin｜>', '<｜fim▁hole｜>', '<｜fim▁end｜>'], []],
    [true, ['a', 'b', 'c'], ['fim_pre', 'fim_suf', 'fim_mid']],
    [true, ['a', 'b', '<MID>'], ['prefix', 'suffix']],
    [false, ['<|fim_prefix|>', '<|fim_suffix|>'], []],
    [false, ['x<PRE>', '<SUF>x', '<MID>'], []],
  ])('can fill in (%s) with the tokens %j and ids for %j', async (canFillIn, tokens, roles) => {
    const ids = roles.map((role, id) => [`tokenizer.ggml.${role}_token_id`, field.uint32(id)]);
    await writeBareModel(path, { 'tokenizer.ggml.tokens': field.strings(tokens), ...Object.fromEntries(ids) });
    expect(await checkModelFile(path)).toMatchObject({ canFillIn });
  });
});

describe('a file that is no model', () => {
  it('is missing, or a folder', async () => {
    expect(await refusal(checkModelFile(path))).toBe(`${path} does not exist. Check the path, or choose another file.`);
    expect(await refusal(checkModelFile(folder))).toBe(`${folder} is a folder. Choose a .gguf file.`);
  });

  it('is a link whose target is gone', async () => {
    symlinkSync(join(folder, 'blob'), path);
    expect(await refusal(checkModelFile(path))).toContain(`${path} is a link to a file that is gone`);
  });

  // Permissions do not bind root, and Windows has other ones.
  it.runIf(process.getuid?.())('is closed to the user', async () => {
    chmodSync(await writeBareModel(path), 0);
    expect(await refusal(checkModelFile(path))).toContain('permission denied');
  });

  it('cannot be read for another reason', async () => {
    expect(await refusal(checkModelFile(path + 'x'.repeat(300)))).toMatch(/cannot be read|does not exist/);
  });

  it.each([
    ['is empty', ''],
    ['is not a GGUF file', 'GG'],
    ['is not a GGUF file', '# Notes on models\n'],
    ['is a Git LFS pointer', 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n'],
    ['is a web page', '\n<!DOCTYPE html><html></html>'],
    ['is a safetensors file', tinyCheckpoint()['model.safetensors']!],
    ['has GGUF version 1', 'GGUF\x01\0\0\0'],
    ['is a big-endian GGUF file', 'GGUF\0\0\0\x03'],
  ])('%s', async (diagnosis, content) => {
    writeFileSync(path, content);
    expect(await refusal(checkModelFile(path))).toContain(`${path} ${diagnosis}`);
  });

  it.each([
    ['a vision projector', { 'general.architecture': field.string('clip') }],
    ['a LoRA adapter', adapter],
    ['something other than a model', { 'general.architecture': undefined, 'general.type': field.string('imatrix') }],
  ])('holds %s', async (diagnosis, fields) => {
    expect(await refusal(checkModelFile(await writeBareModel(path, fields)))).toContain(diagnosis);
  });

  it('has only a vocabulary', async () => {
    expect(await refusal(checkModelFile(await writeBareModel(path, {}, [])))).toContain('holds no weights');
  });

  it('is a download that stopped at 60%', async () => {
    await writeRandomModel(path, { layers: 1 });
    truncateSync(path, Math.ceil(statSync(path).size * 0.6));
    expect(await refusal(checkModelFile(path))).toMatch(/is cut off at 60% \(1\.2 MiB of 2 MiB\)\. Download it again/);
  });

  it.each([
    ['a number that ggml lacks', 200, 'type 200'],
    ['a number that ggml has dropped', 31, 'type 31'],
    ["ggml's number for another size", GGMLQuantizationType.Q2_0, "type 42, but not the size of ggml's Q2_0"],
  ])("has a fork's tensor type, with %s", async (_, type, diagnosis) => {
    await writeBareModel(path, {}, [zeros, { ...zeros, name: 'next' }]);
    patch(zeros.name, 4 + 2 * 8, encodeUint32(type));
    const message = await refusal(checkModelFile(path));
    expect(message).toContain(`has an unsupported tensor type: the tensor zeros has ${diagnosis}.`);
    expect(message).not.toMatch(/download/i);
  });

  it('is cut off at any byte', async () => {
    const blocks = { ...zeros, type: GGMLQuantizationType.Q4_0, shape: [512], chunks: () => [Buffer.alloc(16 * 18)] };
    await writeBareModel(path, { 'tokenizer.ggml.tokens': field.strings(['a', 'b']) }, [blocks]);
    for (let size = statSync(path).size - 1; size >= 4; size--) {
      truncateSync(path, size);
      expect(await refusal(checkModelFile(path))).toContain('is cut off');
    }
  });

  it.each([
    ['GGUF', 4, encodeUint64(2 ** 50), 'a length is out of range'],
    ['GGUF', 20, Buffer.alloc(200), 'an entry has no name'],
    ['general.architecture', 0, encodeUint32(99), 'a value has the unknown type 99'],
    [zeros.name, 0, encodeUint32(1000), 'a tensor has 1000 dimensions'],
    [zeros.name, 4, encodeUint64(2 ** 60), 'the tensor zeros has an impossible size'],
  ])('is damaged after %s + %i', async (landmark, distance, bytes, diagnosis) => {
    await writeBareModel(path);
    patch(landmark, distance, bytes);
    expect(await refusal(checkModelFile(path))).toContain(`has a damaged header: ${diagnosis}`);
  });
});

describe('the limits of a header', () => {
  /** From now on, in any file. */
  async function countBytesRead() {
    const handle = await open(path);
    const read = vi.spyOn(Object.getPrototypeOf(handle), 'read');
    onTestFinished(() => read.mockRestore());
    await handle.close();
    return () => read.mock.settledResults.reduce((sum, { value }) => sum + value.bytesRead, 0);
  }

  /** A sparse file, whose last value is an array of zeros that brings the header to this size. */
  async function writeHeaderOf(bytes: number) {
    const headerBytes = statSync(await writeBareModel(path, { padding: field.int32s([]) }, [])).size;
    const arrayStart = readFileSync(path).indexOf('padding') + 'padding'.length + 16;
    patch('padding', 4, Buffer.concat([encodeUint32(GGUFValueType.UINT8), encodeUint64(bytes - arrayStart)]));
    truncateSync(path, headerBytes + bytes);
  }

  it('admit its bytes up to the last, and refuse one more after the first read', async () => {
    await writeHeaderOf(ggufLimits.headerBytes);
    expect(await readGgufFile(path)).toMatchObject({ fileBytes: ggufLimits.headerBytes });

    await writeHeaderOf(ggufLimits.headerBytes + 1);
    const bytesRead = await countBytesRead();
    expect(await refusal(readGgufFile(path))).toMatch(/too large a header: more than the limit of 256 MiB.*download/);
    expect(bytesRead()).toBe(2 ** 18);
  });

  it('refuse a vocabulary by its number of tokens alone', async () => {
    await writeBareModel(path, { tokens: field.strings(['a']) });
    patch('tokens', 8, encodeUint64(50_000_000));
    truncateSync(path, 2 ** 33);
    const bytesRead = await countBytesRead();
    expect(await refusal(readGgufFile(path))).toContain('too large a header');
    expect(bytesRead()).toBe(2 ** 18);
  });

  it.each([
    ['tensors', 4, Buffer.concat([encodeStrings(['scalar']), Buffer.alloc(4 + 4 + 8)])],
    ['keys', 12, Buffer.concat([encodeStrings(['key']), field.boolean(true)])],
  ] as const)('admit 100,000 %s, and no more', async (noun, distance, entry) => {
    const entries = Buffer.alloc(ggufLimits[noun] * entry.length, entry);
    writeFileSync(path, Buffer.concat([Buffer.from('GGUF\x03'.padEnd(24, '\0')), entries, Buffer.alloc(64)]));
    patch('GGUF', distance, encodeUint64(ggufLimits[noun]));
    expect((await readGgufFile(path)).fileBytes).toBeGreaterThan(entries.length);

    patch('GGUF', distance, encodeUint64(ggufLimits[noun] + 1));
    expect(await refusal(readGgufFile(path))).toContain(`header: 100,001 ${noun}, and the limit is 100,000.`);
  });
});

it('a model in 50 parts is whole, and a message names only a few that are missing', async () => {
  const parts = await writeSplitModel(join(folder, 'many'), 50);
  expect(await checkModelFile(parts[20])).toMatchObject({ path: parts[0] });
  for (const part of parts.slice(1)) rmSync(part);
  expect(await refusal(checkModelFile(parts[0]))).toContain('many-00006-of-00050.gguf and 44 more are missing');
});

describe('a model in three parts', () => {
  let parts: string[];
  beforeEach(async () => {
    parts = await writeSplitModel(join(folder, 'big'));
  });

  it('is its first part, whichever is picked', async () => {
    const bytes = parts.reduce((sum, part) => sum + statSync(part).size, 0);
    for (const part of parts) expect(await checkModelFile(part)).toMatchObject({ path: parts[0], name: 'big', bytes });
  });

  it('names every missing part', async () => {
    rmSync(parts[2]);
    expect(await refusal(checkModelFile(parts[1]))).toContain('and big-00003-of-00003.gguf is missing');
    rmSync(parts[0]);
    expect(await refusal(checkModelFile(parts[1]))).toContain(
      '00001-of-00003.gguf, big-00003-of-00003.gguf are missing',
    );
  });

  it('names a part that is cut off, or is another part', async () => {
    truncateSync(parts[2], 1000);
    expect(await refusal(checkModelFile(parts[0]))).toContain(`${parts[2]} is cut off`);
    copyFileSync(parts[1], parts[2]);
    expect(await refusal(checkModelFile(parts[0]))).toContain(`${parts[2]} is not part 3 of 3`);
  });

  it('says how a renamed part must be named', async () => {
    renameSync(parts[0], path);
    expect(await refusal(checkModelFile(path))).toContain('Rename it to end in -00001-of-00003.gguf');
  });
});

describe('an adapter', () => {
  it('is accepted while it is whole', async () => {
    await expect(checkAdapterFile(await writeBareModel(path, adapter))).resolves.toBeUndefined();
    truncateSync(path, 1000);
    expect(await refusal(checkAdapterFile(path))).toContain('is cut off');
  });

  it('is not a model', async () => {
    expect(await refusal(checkAdapterFile(await writeBareModel(path)))).toContain('is a model, not a LoRA adapter');
  });
});
