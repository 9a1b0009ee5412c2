import { describe, expect, it } from 'vitest';
import { snapshots, harness, view, open, nodeNamed, eventually, textOf, labelOf } from './fixture';

it('says why there is no graph, and keeps the last one through an error', async () => {
  await harness.reload();
  await textOf(view.page.getByRole('status')).toContain('Loading');
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, nodes: [], collectives: [] } });
  await textOf(view.page.getByRole('status')).toContain('no nodes');
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, buffers: [] } });
  await textOf(view.page.getByRole('alert')).toMatch(/damaged.*: node \d+ is in buffer \d/);
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, version: 2 as 1 } });
  await textOf(view.page.getByRole('alert')).toContain('reads version 1. Update the extension.');

  await harness.send({ kind: 'snapshot', snapshot: snapshots.planned });
  await harness.send({ kind: 'status', text: 'The engine stopped.', isError: true });
  await textOf(view.page.getByRole('alert')).toBe('The engine stopped.');
  expect(await view.heading('Layer 0').isVisible()).toBe(true);
  await view.button('Try again').click();
  await eventually(() => harness.received.slice(-2)).toEqual([{ kind: 'ready' }, { kind: 'refresh' }]);
});

it('drops a message that does not fit the protocol, and says what is wrong with a node', async () => {
  await open();
  const markup = { type: 'img', props: { src: 'x' } };
  const strays = [null, { kind: 'other' }, { kind: 'status', text: markup, isError: true }, { kind: 'profile' }];
  for (const message of strays) await harness.send(message);
  await harness.send({ kind: 'status', text: 'After them.', isError: false });
  await textOf(view.page.getByRole('status')).toBe('After them.');

  const nodes = snapshots.planned.nodes.with(5, { ...snapshots.planned.nodes[5], name: markup });
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, nodes } });
  await textOf(view.page.getByRole('alert')).toContain('nodes[5].name: ');
  expect(await view.heading('Layer 0').isVisible()).toBe(true);
});

describe('a failure', () => {
  it('opens on the offending node', async () => {
    await open({ ...snapshots.planned, failure: { message: 'CPU1 cannot do it.', node: nodeNamed('ffn_up-8').id } });
    await textOf(view.page.getByRole('alert')).toBe('CPU1 cannot do it.');
    await labelOf(view.page.locator('.faulty')).toMatch(/^ffn_up-8,/);
    expect(await view.isInView(view.selected)).toBe(true);
  });

  it('opens on the memory of a device that is too small, also without a graph', async () => {
    const device = { name: 'GPU0', weightBytes: 6144, cacheBytes: 2048, computeBytes: 1024, capacityBytes: 8192 };
    const failure = { message: 'It does not fit.', device: 0 };
    await open({ ...snapshots.planned, devices: [device], buffers: [], nodes: [], collectives: [], failure });
    await textOf(view.panel('Memory')).toContain('GPU0 9 KiB of 8 KiB, 1 KiB too much');
    const widthOf = async (part: string) => (await view.box(view.panel('Memory').locator(part))).width;
    expect((await widthOf('.weights')) / (await widthOf('.limit'))).toBeCloseTo(0.75);
  });
});
