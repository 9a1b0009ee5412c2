import { setImmediate as settle } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EngineMonitor } from '../../../extension/client/engine-monitor';
import { Suggester } from '../../../extension/editor/completion/suggester';
import { InputError } from '../../../extension/errors/errors';
import type { ModelInfo } from '../../../extension/protocol/engine-api';
import { generation, modelInfo, ScriptedEngine, writeUntilCancelled } from '../../support/scripted-engine';
import { worded } from '../../support/worded';
import { cursorIn } from '../completion/scene';

const wanting = (model: string) => ({ config: { model }, contextTokens: 2048 });

function setUp() {
  const engine = new ScriptedEngine({ load: () => modelInfo(), generate: () => generation('1') });
  const monitor = new EngineMonitor(engine, async (config) => config);
  const suggester = new Suggester(engine, monitor);
  onTestFinished(() => suggester.reset());
  const suggest = async (text: string, { model = '/tiny.gguf', isInvoked = false } = {}) => {
    const keystroke = {
      cursor: cursorIn(`${text}▮`),
      timeBudgetMs: 0,
      isInvoked,
      signal: new AbortController().signal,
    };
    return (await suggester.suggest(wanting(model), keystroke))[0]?.text ?? '';
  };
  return { engine, monitor, suggester, suggest };
}

describe('Suggester', () => {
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

  it('lets one load run on while the user types, and then answers only the last key', async () => {
    const { engine, monitor, suggest } = setUp();
    let finish: (model: ModelInfo) => void = () => undefined;
    const loading = new Promise<ModelInfo>((resolve) => (finish = resolve));
    engine.script.load = () => loading;
    const suggestions = [suggest('a'), suggest('a =')];
    await settle();
    expect([monitor.state.kind, engine.paramsOf('load').length]).toEqual(['loading', 1]);
    finish(modelInfo());
    expect(await Promise.all(suggestions)).toEqual(['', '1']);
    expect(engine.paramsOf('generate')).toHaveLength(1);
  });

  it('loads no model for a move of the cursor', () => {
    const { engine, suggester } = setUp();
    suggester.noteMove(wanting('/tiny.gguf'), { cursor: cursorIn('a▮'), timeBudgetMs: 0 });
    expect(engine.paramsOf('load')).toEqual([]);
  });

  it("does not serve one model's guesses for another", async () => {
    const { engine, suggest } = setUp();
    engine.script.generate = ({ config }) => generation(config.model);
    expect([await suggest('a'), await suggest('a', { model: '/other.gguf' })]).toEqual(['/tiny.gguf', '/other.gguf']);
  });

  it('keeps the reason for an empty suggestion', async () => {
    const { engine, suggester, suggest } = setUp();
    engine.script.generate = () => generation(' ');
    await suggest('a');
    expect(suggester.reason).toContain('nothing to add');
  });

  it('leaves a failure to the monitor, and tries that model again only when asked', async () => {
    const { engine, monitor, suggest } = setUp();
    engine.script.load = () => Promise.reject(new InputError(worded('No such device.')));
    expect([await suggest('a'), await suggest('ab')]).toEqual(['', '']);
    expect(monitor.state).toEqual({ kind: 'failed', error: worded('No such device.') });
    expect(engine.paramsOf('load')).toHaveLength(1);

    engine.script.load = () => modelInfo();
    expect([await suggest('abc', { isInvoked: true }), await suggest('abcd')]).toEqual(['1', '1']);
  });
});
