import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { formatBytes } from '../../../extension/base/bytes';
import { chooseFiles } from '../../../extension/models/hub/choose-files';
import { parseReference } from '../../../extension/models/hub/reference';
import { pull } from '../../../extension/models/pull';
import { recommendFor } from '../../../extension/models/recommended';
import { refusal, scratchFolder, writeBareModel, writeSplitModel } from './files';
import { faults, localHub } from './local-hub';
import { tinyCheckpoint } from './tiny-checkpoint';

vi.mock('node:fs/promises', { spy: true });

it.each([
  [' owner/repo ', undefined],
  ['owner/repo:q4_k_m', 'q4_k_m'],
  ['owner/repo : Q8_0', 'Q8_0'],
  ['hf.co/owner/repo:Q8_0', 'Q8_0'],
  ['https://huggingface.co/owner/repo/tree/main', undefined],
  ['https://huggingface.co/owner/repo?library=llama-cpp', undefined],
  ['https://huggingface.co/owner/repo/resolve/main/Q8/a.gguf?download=true', 'Q8/a.gguf'],
  ['https://huggingface.co/owner/repo/blob/main/a%20b.gguf', 'a b.gguf'],
  ['https://huggingface.co/owner/repo/tree/main/Q8_0/', 'Q8_0'],
  ['https://huggingface.co/owner/repo?show_file_info=a.gguf', 'a.gguf'],
])('reads %j', (text, choice) => expect(parseReference(text)).toEqual({ repository: 'owner/repo', choice }));

it.each([
  ['commit/0a1b2c', '0a1b2c', undefined],
  ['blob/0a1b2c/Q8/a.gguf', '0a1b2c', 'Q8/a.gguf'],
  ['tree/v1.0', 'v1.0', undefined],
  ['resolve/refs%2Fpr%2F4/a.gguf', 'refs/pr/4', 'a.gguf'],
  ['blob/refs/pr/4/a.gguf', 'refs/pr/4', 'a.gguf'],
])('reads the revision of %j', (page, revision, choice) =>
  expect(parseReference(`https://huggingface.co/owner/repo/${page}`)).toEqual({
    repository: 'owner/repo',
    revision,
    choice,
  }),
);

it.each(['', 'repo', '../up', 'a/..', 'https://example.org/owner/repo', 'a/b/c'])('refuses %j', (text) =>
  expect(() => parseReference(text)).toThrow('Give owner/repo'),
);

describe('the choice of files', () => {
  const paths = [
    'README.md',
    'imatrix.gguf',
    'm-fp16.gguf',
    'm-q4_k_m-00001-of-00002.gguf',
    'm-q4_k_m-00002-of-00002.gguf',
    'm-q4_k_m.gguf',
    'm-UD-Q2_K_XL.gguf',
    'Q8_0/m-Q8_0-00002-of-00002.gguf',
    'Q8_0/m-Q8_0-00001-of-00002.gguf',
    'mmproj-BF16.gguf',
    'mmproj-F16.gguf',
  ];
  const choose = (choice?: string) =>
    chooseFiles(
      paths.map((path) => ({ path })),
      { repository: 'owner/repo', choice },
    ).map(({ path }) => path);

  it.each([
    [undefined, ['m-q4_k_m.gguf']],
    ['f16', ['m-fp16.gguf']],
    ['Q2_K_XL', ['m-UD-Q2_K_XL.gguf']],
    ['q8_0', ['Q8_0/m-Q8_0-00001-of-00002.gguf', 'Q8_0/m-Q8_0-00002-of-00002.gguf']],
    ['m-q4_k_m-00002-of-00002.gguf', ['m-q4_k_m-00001-of-00002.gguf', 'm-q4_k_m-00002-of-00002.gguf']],
  ])('for %s is %j, with the projector', (choice, parts) =>
    expect(choose(choice)).toEqual([...parts, 'mmproj-F16.gguf']),
  );

  it.each([
    ['Q8_0', 'm-Q8_0.gguf', ['dflash-m-Q8_0.gguf']],
    [undefined, 'm-MTP-Q8_0.gguf', ['MTP/mtp-m-Q4_K_M.gguf']],
    [undefined, 'm-IQ4_XS.gguf', ['m-IQ1_S.gguf', 'm-BF16.gguf']],
    [undefined, 'm-Q4_K_M-imatrix.gguf', ['imatrix.gguf']],
    ['Q4_0', 'm-Q4_0.gguf', ['m-Q4_0_4_4.gguf']],
    ['MXFP4', 'm-MXFP4_MOE.gguf', ['m-Q4_K_M.gguf']],
    ['MXFP4_MOE', 'm-MXFP4_MOE.gguf', ['m-Q4_K_M.gguf']],
    ['Q8_0', 'Q8_0/model.gguf', ['Q4_K_M/model.gguf']],
    [undefined, 'm-UD-Q4_K_M.gguf', ['m-IQ4_XS.gguf', 'm-Q4_0.gguf']],
    [undefined, 'm-Q4_K_M.gguf', ['UD/m-UD-Q4_K_M.gguf']],
    ['Q5_K_M', 'z-Q5_K_M.gguf', ['z-1-UD-Q5_K_M.gguf']],
    ['UD-Q4_K_M', 'm-UD-Q4_K_M.gguf', ['m-Q4_K_M.gguf']],
    ['Q8_0', 'm-Q8_0.gguf', ['m-imat-Q8_0.gguf', 'a/m-Q8_0.gguf']],
    [undefined, 'm-MXFP4.gguf', ['dspark-m-Q4_K_M.gguf', 'MTP/m-Q4_K_M.gguf']],
    [undefined, 'Eagle-7B-Q8_0.gguf', ['Eagle-7B-F16.gguf']],
    ['eagle3-m-Q8_0', 'eagle3-m-Q8_0.gguf', ['m-MXFP4.gguf', 'mmproj-F16.gguf']],
    ['Q8_0', 'dflash-m-Q8_0.gguf', ['dflash-m-F16.gguf']],
  ])('for %s is %s, and not %j', (choice, meant, others) => {
    const files = [...others, meant].map((path) => ({ path }));
    expect(chooseFiles(files, { repository: 'owner/repo', choice })).toEqual([{ path: meant }]);
  });

  /** The paths that are chosen among these files, which have these sizes. */
  const chooseAmong = (sizes: Record<string, number>, choice?: string) =>
    chooseFiles(
      Object.entries(sizes).map(([path, bytes]) => ({ path, bytes })),
      { repository: 'owner/repo', choice },
    ).map(({ path }) => path);

  it.each([
    ['eagle3-m-Q8_0.gguf', 20],
    ['MTP/m-Q8_0.gguf', 20],
    ['m-Q8_0-MTP.gguf', 1],
    ['m-assistant-Q8_0.gguf', 1],
  ])('does not take the drafter %s for the model', (drafter, bytes) => {
    expect(() => chooseAmong({ 'm-MXFP4.gguf': 10, [drafter]: bytes }, 'Q8_0')).toThrow(
      `has no Q8_0. Choose from: MXFP4. These only draft for it: ${drafter}.`,
    );
  });

  it('takes a model with its prediction heads for a model', () => {
    expect(chooseAmong({ 'm-Q4_0.gguf': 10, 'm-MTP-Q8_0.gguf': 20 }, 'Q8_0')).toEqual(['m-MTP-Q8_0.gguf']);
  });

  it("takes the projector of the model's own folder", () => {
    const sizes = { 'a/model.gguf': 9, 'a/mmproj.gguf': 1, 'b/model.gguf': 9, 'b/mmproj.gguf': 1 };
    expect(chooseAmong(sizes, 'b')).toEqual(['b/model.gguf', 'b/mmproj.gguf']);
  });

  it.each([
    [
      ['m-7B-Q8_0.gguf', 'm-14B-Q8_0.gguf'],
      'several such models. Name one after a colon: m-7B-Q8_0.gguf, m-14B-Q8_0.gguf.',
    ],
    [['m-Q8_0-00001-of-00003.gguf', 'm-Q8_0-00003-of-00003.gguf'], 'has only 2 of the 3 parts'],
    [['m-Q8_0.gguf.part1of2'], 'has only 1 of the 2 parts'],
  ])('refuses to choose among %j', (names, message) => {
    expect(() => chooseAmong(Object.fromEntries(names.map((name) => [name, 1])), 'Q8_0')).toThrow(message);
  });

  it('says what there is instead', () => {
    expect(() => choose('Q5_0')).toThrow('owner/repo has no Q5_0. Choose from: F16, Q4_K_M, Q8_0, UD-Q2_K_XL.');
  });
});

describe('pull', () => {
  let folder: string;
  let model: Buffer;
  beforeEach(async () => {
    folder = scratchFolder();
    model = readFileSync(await writeBareModel(join(scratchFolder(), 'model.gguf')));
    vi.stubEnv('HF_TOKEN', '');
    vi.stubEnv('HF_HOME', folder);
  });

  it('puts all parts in one folder, and fetches nothing a second time', async () => {
    const parts = await writeSplitModel(join(scratchFolder(), 'm-Q8_0'));
    const files = Object.fromEntries(parts.map((path) => [`Q8_0/${basename(path)}`, readFileSync(path)]));
    const hub = await localHub({ 'owner/repo': files });
    const { path } = await pull('owner/repo', { folder });
    expect(path).toBe(join(folder, 'owner/repo/Q8_0/m-Q8_0-00001-of-00003.gguf'));
    expect(readdirSync(dirname(path))).toEqual(parts.map((part) => basename(part)));
    await pull('owner/repo:Q8_0', { folder });
    expect(hub.downloads).toHaveLength(3);
  });

  it('goes on after it was cancelled, and until then leaves no model', async () => {
    const hub = await localHub({ 'owner/repo': { 'm.gguf': model } });
    hub.faults.push(faults.stallAfter(5000));
    const stop = new AbortController();
    const onProgress = ({ doneBytes }) => doneBytes === 5000 && stop.abort();
    await expect(pull('owner/repo', { folder, onProgress, signal: stop.signal })).rejects.toThrow('aborted');
    expect(existsSync(join(folder, 'owner/repo/m.gguf'))).toBe(false);

    expect(readFileSync((await pull('owner/repo', { folder })).path)).toEqual(model);
    expect(hub.downloads.map(({ from }) => from)).toEqual([0, 5000]);
  });

  it('joins the pieces of a file, and goes on inside the second', async () => {
    const pieces = {
      'm.Q4_K_M.gguf.part1of2': model.subarray(0, 9000),
      'm.Q4_K_M.gguf.part2of2': model.subarray(9000),
    };
    const hub = await localHub({ 'owner/repo': { 'm.Q2_K.gguf': model, ...pieces } });
    hub.faults.push(faults.send(model.subarray(0, 9000)), faults.dropAfter(1000));
    const { path } = await pull('owner/repo', { folder });
    expect(readdirSync(dirname(path))).toEqual(['m.Q4_K_M.gguf']);
    expect(readFileSync(path)).toEqual(model);
    await pull('hf.co/owner/repo/blob/main/m.Q4_K_M.gguf.part2of2', { folder });
    expect(hub.downloads.map(({ from }) => from)).toEqual([0, 0, 1000]);
  });

  it("keeps a commit's file apart from that of the main branch", async () => {
    const older = Buffer.concat([model.subarray(0, -1), Buffer.of(1)]);
    await localHub({ 'owner/repo': { 'm.gguf': model }, 'owner/repo@0a1b': { 'm.gguf': older } });
    const pulled = [await pull('owner/repo', { folder }), await pull('hf.co/owner/repo/commit/0a1b', { folder })];
    expect(pulled.map(({ path }) => readFileSync(path))).toEqual([model, older]);
    expect(await refusal(pull('owner/repo/tree/gone', { folder }))).toContain('that it has the revision gone');
  });

  it('does without an expired token where none is needed, and else blames the token', async () => {
    const hub = await localHub({ 'owner/a': { 'm.gguf': model }, 'owner/b': { 'm.gguf': model } });
    const onProgress = vi.fn();
    const options = { folder, token: hub.expiredToken, onProgress };
    expect(readFileSync((await pull('owner/a', options)).path)).toEqual(model);
    expect(onProgress.mock.calls[0][0].notice).toContain('token has expired');
    hub.token = 'hf_right';
    expect(await refusal(pull('owner/b', options))).toMatch(/401. Your access token has expired.* Make a new token/);
  });

  it('does not start without room for it', async () => {
    const hub = await localHub({ 'owner/repo': { 'm.gguf': model } });
    vi.mocked(statfs).mockResolvedValueOnce({ bavail: 2, bsize: 4096, blocks: 100 });
    expect(await refusal(pull('owner/repo', { folder }))).toMatch(
      /needs 16.1 KiB in .* where 8 KiB are free. Make room/,
    );
    expect(hub.downloads).toEqual([]);
  });

  it('names the room for a whole checkpoint, even if its settings alone do not fit', async () => {
    const checkpoint = tinyCheckpoint();
    await localHub({ 'owner/tiny': checkpoint });
    vi.mocked(statfs).mockResolvedValue({ bavail: 1, bsize: 1, blocks: 100 });
    onTestFinished(() => void vi.mocked(statfs).mockReset());
    const bytes = Buffer.concat(Object.values(checkpoint)).length;
    expect(await refusal(pull('owner/tiny', { folder }))).toContain(`needs ${formatBytes(2 * bytes)} in`);
  });

  it('says so if HF_ENDPOINT is no address', async () => {
    vi.stubEnv('HF_ENDPOINT', 'hf-mirror');
    expect(await refusal(pull('owner/repo', { folder }))).toMatch(/^HF_ENDPOINT is "hf-mirror".* https:/);
  });

  it("opens a gated repository with a token, be it given or that of Hugging Face's tools", async () => {
    const hub = await localHub({ 'owner/a': { 'm.gguf': model }, 'owner/b': { 'm.gguf': model } });
    hub.token = 'hf_right';
    expect(await refusal(pull('owner/a', { folder }))).toMatch(/401.*accept its terms at .*owner\/a, and make a token/);
    hub.listingFaults.push(faults.status(403));
    expect(await refusal(pull('owner/a', { folder, token: 'hf_other' }))).toContain(
      'check that your token may read it',
    );
    expect(await refusal(pull('owner/a', { folder, token: 'hf_a\nb' }))).not.toContain('hf_a');
    await pull('owner/a', { folder, token: 'hf_right' });
    writeFileSync(join(folder, 'token'), 'hf_right\n');
    await pull('owner/b', { folder });
    expect(hub.downloads).toHaveLength(2);
  });

  it('converts a checkpoint, and keeps only the result', async () => {
    const hub = await localHub({ 'owner/tiny': tinyCheckpoint() });
    expect(await pull('owner/tiny', { folder })).toMatchObject({ name: 'tiny', quantisation: 'F16' });
    expect(readdirSync(folder, { recursive: true }).sort()).toEqual([
      '.downloads',
      'owner',
      'owner/tiny',
      'owner/tiny/tiny-F16.gguf',
    ]);
    expect(hub.downloads.map(({ path }) => path)).toEqual(Object.keys(tinyCheckpoint()));
    expect(await refusal(pull('owner/tiny:Q4_0', { folder }))).toContain('not to Q4_0');
  });

  it.each([
    ['"GemmaForCausalLM"', tinyCheckpoint({ config: { architectures: ['GemmaForCausalLM'] } })],
    ['Metaspace', tinyCheckpoint({ tokenizer: { pre_tokenizer: { type: 'Metaspace' } } })],
    ['config.json has 17 MiB', { ...tinyCheckpoint(), 'config.json': Buffer.alloc(17 * 2 ** 20) }],
  ])('refuses a checkpoint for %s before it fetches the weights', async (cause, checkpoint) => {
    const hub = await localHub({ 'owner/other': checkpoint });
    expect(await refusal(pull('owner/other', { folder }))).toContain(cause);
    expect(hub.downloads.map(({ path }) => path)).not.toContain('model.safetensors');
    expect(readdirSync(folder, { recursive: true })).toEqual(['.downloads']);
  });

  it('gives a model the quantisation by which it was chosen', async () => {
    await localHub({ 'owner/repo': { 'm-fp16.gguf': model } });
    expect(await pull('owner/repo:F16', { folder })).toMatchObject({ quantisation: 'F16' });
  });

  it('says so if a repository is not there, or has no model', async () => {
    await localHub({ 'owner/data': { 'README.md': Buffer.from('Data.') } });
    expect(await refusal(pull('owner/gone', { folder }))).toMatch(/owner\/gone with status 404. Check the name.$/);
    expect(await refusal(pull('owner/data', { folder }))).toContain('has no model');
  });
});

it.each([
  [{ cpu: 64 }, ['35B-A3B', '0.5B']],
  [{ cpu: 16 }, ['4B', '0.5B']],
  [{ cpu: 0.5 }, ['350m', '0.5B']],
  [{ CUDA0: 8, Vulkan0: 8, cpu: 16 }, ['9B', '0.5B']],
  [{ CUDA0: 8, cpu: 32 }, ['9B', '35B-A3B', '0.5B']],
  [{ CUDA0: 16, cpu: 8 }, ['27B-GGUF:UD-IQ3', '0.5B']],
  [{ CUDA0: 24, cpu: 32 }, ['27B-GGUF:UD-Q4', '1.5B']],
  [{ CUDA0: 24, CUDA1: 24, cpu: 64 }, ['27B-GGUF:UD-Q8', '120b', '3B']],
  [{ CUDA0: 24, CUDA1: 24, CUDA2: 24, CUDA3: 24, cpu: 64 }, ['120b', '7B']],
])('for %j GiB it recommends %j', (memory, sizes) => {
  const devices = Object.entries(memory).map(([name, size]) => ({
    name,
    backend: name.replace(/\d+$/, ''),
    kind: name === 'cpu' ? 'cpu' : 'gpu',
    totalBytes: size * 2 ** 30,
  }));
  expect(recommendFor(devices).filter(({ bytes }) => !Number.isInteger(bytes))).toEqual([]);
  expect(recommendFor(devices).at(-1).use).toBe('completion');
  expect(recommendFor(devices).map(({ reference }) => reference)).toEqual(
    sizes.map((size) => expect.stringContaining(`-${size}`)),
  );
});
