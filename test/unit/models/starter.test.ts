import { mkdirSync, readdirSync, readFileSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, it } from 'vitest';
import type { FetchProgress } from '../../../extension/models/fetch-files';
import { pull } from '../../../extension/models/pull';
import { fetchStarterModel, findStarterModel } from '../../../extension/models/starter';
import { writeRandomModel } from '../../support/random-model';
import { refusal, scratchFolder } from './files';
import { faults, hurry, localHub } from './local-hub';
import { tinyCheckpoint } from './tiny-checkpoint';

const qwenGguf = 'Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF';
const qwen = 'Qwen/Qwen2.5-Coder-0.5B-Instruct';
const smolGguf = 'HuggingFaceTB/SmolLM2-360M-Instruct-GGUF';
const smol = 'HuggingFaceTB/SmolLM2-135M-Instruct';

let folder: string;
let model: Buffer;
beforeEach(async () => {
  hurry();
  folder = scratchFolder();
  const path = join(scratchFolder(), 'model.gguf');
  await writeRandomModel(path, { layers: 1, width: 64, feedForward: 64, fillIn: true });
  model = readFileSync(path);
});

const hubWithModel = () => localHub({ [qwenGguf]: { 'coder-q4_0.gguf': Buffer.from('no'), 'coder-q8_0.gguf': model } });
const isFetchedWhole = async () => readFileSync((await fetchStarterModel({ folder })).path).equals(model);
const leftovers = () => readdirSync(join(folder, '.downloads'));

describe('the choice', () => {
  it('is the Q8_0 file of the first repository', async () => {
    const hub = await hubWithModel();
    const path = join(folder, 'Qwen2.5-Coder-0.5B-Instruct-Q8_0.gguf');
    expect(await fetchStarterModel({ folder })).toEqual({
      path,
      repository: qwenGguf,
      canFillIn: true,
      passedOver: [],
    });
    expect(hub.listed).toEqual([qwenGguf]);
    expect(readFileSync(path).equals(model)).toBe(true);
    expect(leftovers()).toEqual([]);
  });

  it('passes over refusals, and converts a checkpoint', async () => {
    const checkpoint = tinyCheckpoint();
    const hub = await localHub({ [qwenGguf]: 401, [qwen]: 403, [smol]: { ...checkpoint, 'model.onnx': model } });
    const progress: FetchProgress[] = [];
    const starter = await fetchStarterModel({ folder, onProgress: (step) => progress.push(step) });

    expect(starter).toMatchObject({ repository: smol, canFillIn: false });
    expect(starter.passedOver).toEqual([
      { repository: qwenGguf, reason: 'the hub refused it with status 401' },
      { repository: qwen, reason: 'the hub refused it with status 403' },
      { repository: smolGguf, reason: 'the hub refused it with status 404' },
    ]);
    expect(hub.downloads.map(({ path }) => path)).toEqual(Object.keys(checkpoint));
    expect(leftovers()).toEqual([]);
    for (const stage of ['downloading', 'converting']) {
      const shares = progress.filter((step) => step.stage === stage).map((step) => step.doneBytes / step.totalBytes);
      expect(shares).toEqual(shares.toSorted((a, b) => a - b));
      expect(shares.at(-1)).toBe(1);
    }
  });

  it('is one that was pulled, unless there is a starter already', async () => {
    await localHub({ [qwenGguf]: { 'coder-q8_0.gguf': model }, [smol]: tinyCheckpoint() });
    for (const repository of [smol, qwenGguf]) {
      const { path } = await pull(repository, { folder, token: '' });
      expect(await fetchStarterModel({ folder })).toMatchObject({ path, repository });
    }
    writeFileSync(join(folder, 'SmolLM2-135M-Instruct-F16.gguf'), model);
    expect(await findStarterModel(folder)).toMatchObject({ repository: smol });
  });

  it('says for each why it could not be had', async () => {
    const hub = await localHub({
      [qwenGguf]: { 'listed-but-gated-q8_0.gguf': model },
      [qwen]: tinyCheckpoint({ config: { hidden_act: 'gelu' } }),
      [smolGguf]: { 'only-q4_0.gguf': model },
    });
    hub.faults.push(faults.status(403));
    const message = await refusal(fetchStarterModel({ folder }));
    expect(message).toMatch(/^No starter model can be had .*status 403.*hidden_act "gelu".*no Q8_0 file.*status 404/);
    expect(leftovers()).toEqual([]);
  });

  it('does not settle for a worse model while the hub is in trouble', async () => {
    const hub = await localHub({ [qwenGguf]: 503, [smol]: tinyCheckpoint() });
    expect(await refusal(fetchStarterModel({ folder }))).toContain('answered with status 503. Try again later.');
    expect(new Set(hub.listed)).toEqual(new Set([qwenGguf]));
  });
});

describe('without a network', () => {
  it('there is one clear error', async () => {
    await (await hubWithModel()).close();
    expect(await refusal(fetchStarterModel({ folder }))).toMatch(/cannot be reached \(.*ECONNREFUSED.*HF_ENDPOINT/);
  });

  it('a model on disk is found, unless it is damaged', async () => {
    const hub = await hubWithModel();
    expect(await findStarterModel(folder)).toBeUndefined();
    const starter = await fetchStarterModel({ folder });
    await hub.close();
    expect(await findStarterModel(folder)).toEqual(starter);
    expect(await fetchStarterModel({ folder })).toEqual(starter);
    truncateSync(starter.path, 50_000);
    expect(await findStarterModel(folder)).toBeUndefined();
  });
});

describe('a download', () => {
  /** Leaves the first 10,000 bytes behind. */
  async function cancelPartWay(hub: Awaited<ReturnType<typeof localHub>>): Promise<void> {
    hub.faults.push(faults.stallAfter(10_000));
    const cancel = new AbortController();
    const onProgress = ({ doneBytes }: FetchProgress) => doneBytes === 10_000 && cancel.abort('enough');
    await expect(fetchStarterModel({ folder, signal: cancel.signal, onProgress })).rejects.toBe('enough');
  }

  it('goes on after it was cancelled', async () => {
    const hub = await hubWithModel();
    await cancelPartWay(hub);
    expect(readdirSync(folder)).toEqual(['.downloads']);
    expect(await isFetchedWhole()).toBe(true);
    expect(hub.downloads.map(({ from }) => from)).toEqual([0, 10_000]);
  });

  it('goes on by itself after dropped connections', async () => {
    const hub = await hubWithModel();
    hub.faults.push(...Array.from({ length: 4 }, () => faults.dropAfter(1000)));
    expect(await isFetchedWhole()).toBe(true);
    expect(hub.downloads.map(({ from }) => from)).toEqual([0, 1000, 2000, 3000, 4000]);
  });

  it('gives up when nothing more arrives, and keeps what did', async () => {
    const hub = await hubWithModel();
    hub.faults.push(...[2048, 0, 0, 0, 0, 0, 0].map(faults.dropAfter));
    expect(await refusal(fetchStarterModel({ folder }))).toContain('broke off at 2 KiB');
    expect(await isFetchedWhole()).toBe(true);
    expect(hub.downloads.at(-1)?.from).toBe(2048);
  });

  it('copes with a server that ignores ranges', async () => {
    const hub = await hubWithModel();
    await cancelPartWay(hub);
    hub.faults.push(faults.send(model));
    expect(await isFetchedWhole()).toBe(true);
    expect(hub.downloads).toHaveLength(2);
  });

  it('starts over when the part that it continued was bad', async () => {
    const hub = await hubWithModel();
    hub.faults.push((response) => response.end(Buffer.alloc(1000)), faults.status(400));
    await refusal(fetchStarterModel({ folder }));
    expect(await isFetchedWhole()).toBe(true);
    expect(hub.downloads.map(({ from }) => from)).toEqual([0, 1000, 1000, 0]);
  });

  it('starts over when the file has changed on the hub', async () => {
    const files = { 'coder-q8_0.gguf': Buffer.alloc(20_000) as Buffer };
    const hub = await localHub({ [qwenGguf]: files });
    await cancelPartWay(hub);
    files['coder-q8_0.gguf'] = model;
    expect(await isFetchedWhole()).toBe(true);
    expect(hub.downloads.map(({ from }) => from)).toEqual([0, 0]);
  });

  it.each([
    ['one wrong byte', () => Buffer.concat([model.subarray(0, -1), Buffer.of(~model.at(-1)! & 0xff)])],
    ['too many bytes', () => Buffer.concat([model, model])],
  ])('with %s is thrown away', async (_, content) => {
    const hub = await hubWithModel();
    hub.faults.push(faults.send(content()));
    expect(await refusal(fetchStarterModel({ folder }))).toContain('arrived damaged');
    expect(readdirSync(folder)).toEqual(['.downloads']);
    expect(await isFetchedWhole()).toBe(true);
  });

  it('is not repeated after a cancelled conversion', async () => {
    const hub = await localHub({ [qwen]: tinyCheckpoint({ family: 'Qwen2' }) });
    const cancel = new AbortController();
    const onProgress = ({ stage }: FetchProgress) => stage === 'converting' && cancel.abort('enough');
    await expect(fetchStarterModel({ folder, signal: cancel.signal, onProgress })).rejects.toBe('enough');
    expect(await fetchStarterModel({ folder })).toMatchObject({ repository: qwen });
    expect(hub.downloads).toHaveLength(4);
  });

  it('into a folder that cannot be written names the remedy', async () => {
    await hubWithModel();
    writeFileSync(join(folder, '.downloads'), '');
    expect(await refusal(fetchStarterModel({ folder }))).toMatch(/cannot be saved in .*SHARDSCOPE_MODELS/);
  });
});

describe('with another process', () => {
  function lockTouched(secondsAgo: number): void {
    const lock = join(folder, '.downloads', 'starter.locked');
    mkdirSync(lock, { recursive: true });
    utimesSync(lock, Date.now() / 1000 - secondsAgo, Date.now() / 1000 - secondsAgo);
  }

  it('one downloads and all get the model', async () => {
    const hub = await hubWithModel();
    expect(await Promise.all([isFetchedWhole(), isFetchedWhole(), isFetchedWhole()])).toEqual([true, true, true]);
    expect(hub.downloads).toHaveLength(1);
  });

  it('the wait can be cancelled', async () => {
    const hub = await hubWithModel();
    lockTouched(0);
    const waiting = fetchStarterModel({ folder, signal: AbortSignal.timeout(500) });
    await expect(waiting).rejects.toMatchObject({ name: 'TimeoutError' });
    expect(hub.listed).toEqual([]);
    expect(leftovers()).toEqual(['starter.locked']);
  });

  it('the lock of one that was killed lapses', async () => {
    await hubWithModel();
    lockTouched(60);
    expect(await isFetchedWhole()).toBe(true);
  });
});
