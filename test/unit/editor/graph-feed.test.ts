import { setImmediate as settle } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { EngineMonitor } from '../../../extension/editor/engine-monitor';
import { GraphFeed } from '../../../extension/editor/graph-feed';
import type { EngineConfig } from '../../../extension/protocol/engine-config';
import type { ToInspector } from '../../../extension/protocol/inspector-view';
import type { Snapshot } from '../../../extension/protocol/snapshot';
import { modelInfo, ScriptedEngine } from '../../support/scripted-engine';

const config = { model: '/tiny.gguf' };
const snapshot = (source: Snapshot['source']): Snapshot => ({
  version: 1,
  model: 'Tiny',
  source,
  tokens: 1,
  devices: [],
  buffers: [],
  nodes: [],
  collectives: [],
});

function setUp() {
  const engine = new ScriptedEngine({
    load: () => modelInfo(),
    plan: () => snapshot('planned'),
    inspect: () => snapshot('live'),
  });
  const checkFiles = async (checked: EngineConfig): Promise<EngineConfig> => checked;
  const monitor = new EngineMonitor(engine, checkFiles);
  const posted: ToInspector[] = [];
  const readModelChoice = () => ({ kind: 'chosen', config }) as const;
  const feed = new GraphFeed({ engine, monitor, checkFiles, readModelChoice, post: (message) => posted.push(message) });
  return { engine, monitor, feed, posted };
}

describe('GraphFeed', () => {
  it('plans without loading, and later inspects the role that ran last', async () => {
    const { engine, monitor, feed, posted } = setUp();
    feed.refresh();
    await settle();
    expect([posted.at(-1), engine.paramsOf('load')]).toMatchObject([{ snapshot: { source: 'planned' } }, []]);

    await monitor.load({ role: 'completion', config });
    feed.refresh();
    await settle();
    expect(posted.at(-1)).toMatchObject({ snapshot: { source: 'live' } });
    expect(engine.paramsOf('inspect')).toEqual([{ role: 'completion', config }]);
  });

  it('fetches nothing while hidden, and once when shown', async () => {
    const { engine, feed } = setUp();
    feed.setVisible(false);
    feed.refresh();
    feed.refresh();
    await settle();
    expect(engine.paramsOf('plan')).toHaveLength(0);
    feed.setVisible(true);
    await settle();
    expect(engine.paramsOf('plan')).toHaveLength(1);
  });

  it('shows a failure as a status', async () => {
    const { engine, feed, posted } = setUp();
    engine.script.plan = () => Promise.reject(new Error('No such device.'));
    feed.refresh();
    await settle();
    expect(posted.at(-1)).toEqual({ kind: 'status', text: 'No such device.', isError: true });
  });
});
