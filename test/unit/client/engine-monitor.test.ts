import { getEventListeners } from 'node:events';
import { setImmediate as settle } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { EngineMonitor } from '../../../extension/client/engine-monitor';
import { EngineStoppedError, InputError, ModelError } from '../../../extension/errors/errors';
import { modelInfo, ScriptedEngine } from '../../support/scripted-engine';
import { worded } from '../../support/worded';

it.each([
  ['began', 0],
  ['joined', 1],
])('goes on with a load for one caller when the other, which %s it, cancels', async (_, leaving) => {
  let finish: () => void;
  const engine = new ScriptedEngine({
    load: (_, { signal }) =>
      new Promise((resolve, reject) => {
        finish = () => resolve(modelInfo());
        signal.addEventListener('abort', () => reject(signal.reason));
      }),
  });
  const monitor = new EngineMonitor(engine, async (config) => config);
  const target = { role: 'chat', config: { model: '/tiny.gguf' } } as const;
  const callers = [new AbortController(), new AbortController()];
  const loads = callers.map(({ signal }) => monitor.load(target, { signal }));
  await settle();

  callers[leaving].abort();
  await expect(loads[leaving]).rejects.toMatchObject({ name: 'AbortError' });
  await settle();
  finish();
  expect(await loads[1 - leaving]).toBe(monitor.findLoaded(target));
  expect(monitor.state.kind).toBe('idle');
});

it('leaves no listener on the signal of a caller that joined a load', async () => {
  const monitor = new EngineMonitor(new ScriptedEngine({ load: () => modelInfo() }), async (config) => config);
  const target = { role: 'chat', config: { model: '/tiny.gguf' } } as const;
  const { signal } = new AbortController();
  await Promise.all([monitor.load(target), monitor.load(target, { signal })]);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

it.each([
  [new ModelError(worded('No context.')), { kind: 'failed', error: worded('No context.') }, false],
  [new InputError(worded('Too long a question.')), { kind: 'idle' }, true],
])('calls a model ready after %s only if the question was at fault', async (error, state, isLoaded) => {
  const monitor = new EngineMonitor(new ScriptedEngine({ load: () => modelInfo() }), async (config) => config);
  const target = { role: 'chat', config: { model: '/tiny.gguf' } } as const;
  await monitor.load(target);
  await expect(monitor.generating('chat', new AbortController().signal, () => Promise.reject(error))).rejects.toBe(
    error,
  );
  expect([monitor.state, monitor.findLoaded(target) !== undefined]).toEqual([state, isLoaded]);
});

it('shows that the engine has stopped until the settings change', () => {
  const monitor = new EngineMonitor(new ScriptedEngine({}), async (config) => config);
  monitor.noteStopped(new EngineStoppedError(worded('Memory ran out.')));
  expect(monitor.state).toEqual({ kind: 'stopped', error: worded('Memory ran out.') });
  monitor.noteSettingsChanged();
  expect(monitor.state).toEqual({ kind: 'idle' });
});
