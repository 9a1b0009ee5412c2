import { describe, expect, it } from 'vitest';
import { type Profile } from '../../../extension/protocol/measurements';
import {
  eventually,
  exported,
  harness,
  labelOf,
  labelsOf,
  lastRequest,
  nodeNamed,
  open,
  snapshots,
  textOf,
  view,
} from './fixture';

describe('a live step', () => {
  it('is chosen by role and phase, and is the only kind that can be measured', async () => {
    await open();
    await view.page.getByLabel('Which step').selectOption('prefill');
    await lastRequest().toEqual({ kind: 'chooseStep', step: { phase: 'prefill' } });
    await view.find('ffn_up-0');
    await view.button('Profile').click();
    await textOf(view.panel('Profile')).toContain('Only a live step');
    expect(await view.panel('Values').count()).toBe(0);
  });

  it('is profiled by device, layer and node, coloured by time, and exported as a trace', async () => {
    const { id: node } = nodeNamed('ffn_out-6', snapshots.live);
    const collective = snapshots.live.collectives.findIndex((candidate) => candidate.node === node);
    const spans: Profile['spans'] = [
      { device: 0, node, start: 0, duration: 300 },
      { device: 1, node, start: 0, duration: 100 },
      { device: 0, node, collective, start: 300, duration: 20 },
      { device: 1, node, collective, start: 100, duration: 220 },
    ];
    await open(snapshots.live);
    await view.button('Profile').click();
    await view.button('Profile this step').click();
    await lastRequest().toEqual({ kind: 'profile' });
    await harness.send({ kind: 'profile', profile: { duration: 320, spans } });
    await harness.send({ kind: 'done', task: 'profile' });

    await textOf(view.page.getByLabel('Time by device')).toContain('CPU0 300 µs 20 µs CPU1 100 µs 220 µs');
    await textOf(view.page.getByLabel('Time by layer')).toContain('Layer 6 300 µs 20 µs 50%');
    await textOf(view.page.getByLabel('Time by node')).toContain('MUL_MAT 300 µs 50% ffn_out-6 all-reduce 220 µs');
    await view.button('ffn_out-6').click();
    await eventually(() => labelsOf(view.selected)).toContain('300 µs');
    expect(JSON.parse(await exported('Export Perfetto trace')).traceEvents.at(-1).name).toBe('all-reduce ffn_out-6');
  });

  it("gives a node's values by device, or says why it cannot", async () => {
    const { id: node } = nodeNamed('ffn_up-1', snapshots.live);
    await open(snapshots.live);
    await view.find('ffn_up-1');
    await view.button('Read values').click();
    await lastRequest().toEqual({ kind: 'values', node });
    await harness.send({ kind: 'done', task: 'values', error: 'The step is gone.' });
    await textOf(view.page.getByRole('alert')).toBe('The step is gone.');

    await view.button('Read values').click();
    const range = { min: -1.5, max: 2, mean: 0.25 };
    await harness.send({
      kind: 'values',
      node,
      values: [{ device: 1, elements: 192, nans: 3, infinities: 0, range, sample: [2, 'NaN'] }],
    });
    await textOf(view.panel('Values')).toContain('CPU1 3 NaNs, 0 infinite, of 192 -1.500 to 2, mean 0.2500 2 NaN …');
    expect(await view.page.getByRole('alert').count()).toBe(0);
    await harness.send({ kind: 'done', task: 'values' });
  });

  it('is verified, landing on the first node that differs', async () => {
    await open(snapshots.live);
    await view.button('Verify against the unsharded model').click();
    await lastRequest().toEqual({ kind: 'verify' });
    const firstDifference = { node: 'attn_out-10', op: 'MUL_MAT', device: 'CPU1', error: 0.5 };
    const verdict = { ok: false, error: 0.25, tolerance: 1e-4, firstDifference };
    await harness.send({ kind: 'verdict', verdict, node: nodeNamed('attn_out-10', snapshots.live).id });
    await harness.send({ kind: 'done', task: 'verify' });
    await textOf(view.page.getByRole('alert')).toContain('first at attn_out-10 (MUL_MAT) on CPU1');
    await labelOf(view.page.locator('.faulty')).toMatch(/^attn_out-10,/);
    expect(await view.isInView(view.selected)).toBe(true);
  });
});
