import { setImmediate as settle } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { EngineMonitor } from '../../../extension/editor/engine-monitor';
import { Suggester } from '../../../extension/editor/completion/suggester';
import type { ModelInfo } from '../../../extension/protocol/engine-api';
import { InputError } from '../../../extension/protocol/errors';
import { generation, modelInfo, ScriptedEngine, writeUntilCancelled } from '../../support/scripted-engine';

function setUp() {
  const engine = new ScriptedEngine({ load: () => modelInfo(), generate: () => generation('1') });
  const monitor = new EngineMonitor(engine, async (config) => config);
  const suggester = new Suggester(engine, monitor);
  const suggest = (text: string, isInvoked = true): Promise<string> =>
    suggester.suggest({
      config: { model: '/tiny.gguf' },
      readSource: () => ({ path: '/a.ts', text, offset: text.length }),
      isInvoked,
      signal: new AbortController().signal,
    });
  return { engine, monitor, suggester, suggest };
}

describe('Suggester', () => {
  it('asks the model only for the last of a burst of keystrokes', async () => {
    const { engine, suggest } = setUp();
    expect(await Promise.all(['a', 'a ', 'a ='].map((text) => suggest(text, false)))).toEqual(['', '', '1']);
    expect(engine.paramsOf('generate')).toHaveLength(1);
  });

  it('cancels a running request for a newer one, which is no failure', async () => {
    const { engine, monitor, suggester, suggest } = setUp();
    engine.script.generate = writeUntilCancelled('stale');
    const stale = suggest('a');
    await settle();
    expect(monitor.state.kind).toBe('generating');

    engine.script.generate = () => generation('1');
    expect(await Promise.all([stale, suggest('a =')])).toEqual(['', '1']);
    expect([monitor.state.kind, suggester.reason]).toEqual(['idle', null]);
  });

  it('lets one load run on while the user types', async () => {
    const { engine, monitor, suggest } = setUp();
    let finish: (model: ModelInfo) => void = () => undefined;
    const loading = new Promise<ModelInfo>((resolve) => (finish = resolve));
    engine.script.load = () => loading;
    const suggestions = [suggest('a'), suggest('a =')];
    await settle();
    expect([monitor.state.kind, engine.paramsOf('load').length]).toEqual(['loading', 1]);
    finish(modelInfo());
    expect(await Promise.all(suggestions)).toEqual(['', '1']);
  });

  it('keeps the reason for an empty suggestion', async () => {
    const { engine, suggester, suggest } = setUp();
    engine.script.generate = () => generation(' ');
    await suggest('a');
    expect(suggester.reason).toContain('nothing to add');
  });

  it('leaves a failure to the monitor, until the settings change', async () => {
    const { engine, monitor, suggest } = setUp();
    engine.script.load = () => Promise.reject(new InputError('No such device.'));
    expect(await suggest('a')).toBe('');
    expect(monitor.state).toEqual({ kind: 'failed', message: 'No such device.' });
    monitor.noteSettingsChanged();
    expect(monitor.state).toEqual({ kind: 'idle' });
  });
});
