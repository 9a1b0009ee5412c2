import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { EngineMonitor } from '../../../extension/client/engine-monitor';
import { IdleUnload } from '../../../extension/client/idle-unload';
import { EngineSource } from '../../../extension/editor/inspector/engine-source';
import { modelInfo, ScriptedEngine } from '../../support/scripted-engine';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const target = { role: 'chat', config: { model: '/tiny.gguf' } } as const;
const passMinutes = (minutes: number) => vi.advanceTimersByTimeAsync(60_000 * minutes);

async function setUp(minutes: number) {
  const engine = new ScriptedEngine({
    load: () => modelInfo(),
    release: () => null,
    inspect: () => ({}),
    profile: () => ({}),
  });
  const monitor = new EngineMonitor(engine, async (config) => config);
  new IdleUnload(engine, monitor, () => minutes);
  await monitor.load(target);
  return { engine, monitor, releases: () => engine.paramsOf('release').length };
}

it('unloads once, counting from the end of the latest reply', async () => {
  const { monitor, releases } = await setUp(10);
  await passMinutes(9);
  await monitor.generating('chat', new AbortController().signal, () => passMinutes(20));
  await passMinutes(9);
  expect(releases()).toBe(0);
  await passMinutes(60);
  expect([releases(), monitor.findLoaded(target)]).toEqual([1, undefined]);
});

it('counts again from any other use of the loaded model', async () => {
  const { engine, monitor, releases } = await setUp(10);
  const source = new EngineSource({ engine, monitor, readModelChoice: () => ({ kind: 'chosen', ...target }) });
  for (const use of [() => monitor.load(target), () => source.fetch(), () => source.measure({ kind: 'profile' })]) {
    await passMinutes(9);
    await use();
  }
  await passMinutes(9);
  expect(releases()).toBe(0);
  await passMinutes(1);
  expect(releases()).toBe(1);
});

it.each([0, 1e9])('keeps the model for a day when set to %i', async (minutes) => {
  const { releases } = await setUp(minutes);
  await passMinutes(24 * 60);
  expect(releases()).toBe(0);
});
