import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { attempts, patience } from '../../../extension/models/hub/request';
import { pull } from '../../../extension/models/pull';
import { refusal, scratchFolder, writeBareModel } from './files';
import { faults, hurry, localHub } from './local-hub';

vi.mock('node:timers/promises', { spy: true });

let model: Buffer;
let hub: Awaited<ReturnType<typeof localHub>>;
let notices: string[];
beforeEach(async () => {
  model = readFileSync(await writeBareModel(join(scratchFolder(), 'model.gguf')));
  hub = await localHub({ 'owner/repo': { 'm.gguf': model } });
  notices = [];
});
afterEach(() => vi.resetAllMocks());

async function pulled(signal?: AbortSignal): Promise<Buffer> {
  const onProgress = ({ notice }: { notice?: string }) => notice && notices.push(notice);
  return readFileSync((await pull('owner/repo', { folder: scratchFolder(), token: '', signal, onProgress })).path);
}

/** From now on, pauses take no time. Returns those that are asked for. */
function skipPauses(): number[] {
  const pauses: number[] = [];
  vi.mocked(delay).mockImplementation(async (ms) => void pauses.push(ms));
  return pauses;
}

it('a download outlasts an outage of two seconds', async () => {
  hub.faults.push(() => void hub.goDown(2000));
  expect(await pulled()).toEqual(model);
  expect(notices.at(-1)).toMatch(/cannot be reached \(.*ECONNREFUSED.*\)\. Trying again in \d s\.$/);
});

describe.each([
  ['a listing', 'listingFaults', [500, 1000, 2000, 4000]],
  ['a file', 'faults', [500, 1000, 2000, 4000, 8000, 16_000]],
] as const)('the request for %s', (_, queue, backOff) => {
  it('is repeated after longer and longer pauses, and then given up', async () => {
    const pauses = skipPauses();
    hub[queue].push(...Array(20).fill(faults.status(503)));
    expect(await refusal(pulled())).toContain('answered with status 503. Try again later.');
    expect(pauses).toEqual(backOff);
  });

  it.each([
    [{ 'retry-after': '40' }, 40],
    [{ 'retry-after': 'Mon, 01 Jan 2024 00:01:30 GMT', date: 'Mon, 01 Jan 2024 00:00:00 GMT' }, 90],
    [{ ratelimit: '"api";r=0;t=52' }, 52],
  ])('waits as %j asks', async (headers, seconds) => {
    const pauses = skipPauses();
    hub[queue].push(faults.status(429, headers));
    expect(await pulled()).toEqual(model);
    expect(pauses).toEqual([1000 * seconds]);
    expect(notices).toEqual([expect.stringContaining(`status 429. Trying again in ${seconds} s.`)]);
  });

  it('does not wait for an hour, but says when to come back', async () => {
    hub[queue].push(faults.status(429, { 'retry-after': '3600' }));
    expect(await refusal(pulled())).toContain('Try again in 60 min');
  });

  it('can be cancelled while it waits', async () => {
    hub[queue].push(faults.status(429, { 'retry-after': '300' }));
    const cancel = new AbortController();
    const pulling = pulled(cancel.signal);
    await vi.waitUntil(() => notices.length > 0, 20_000);
    cancel.abort('enough');
    await expect(pulling).rejects.toBe('enough');
  });

  it('is repeated after silence, before the answer or within it', async () => {
    hurry({ silenceMs: 1000, firstPauseMs: 1 });
    hub[queue].push(faults.silence, faults.stallAfter(10));
    expect(await pulled()).toEqual(model);
    expect(notices.slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining('has sent nothing for')));
  });

  it('is given up within a minute if the silence lasts', async () => {
    const { silenceMs } = patience;
    const pauses = skipPauses();
    hurry({ silenceMs: 200 });
    hub[queue].push(...Array(20).fill(faults.silence));
    expect(await refusal(pulled())).toMatch(/has sent nothing for .* Check the connection/);
    expect(pauses.length).toBeGreaterThanOrEqual(attempts.whenSilent - 1);
    expect(pauses.reduce((sum, pause) => sum + pause + silenceMs, silenceMs)).toBeLessThan(60_000);
  });
});
