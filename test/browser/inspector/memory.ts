import { describe, expect, it } from 'vitest';
import { snapshots, view, open, nodeNamed, textOf, labelOf } from './fixture';

describe('memory', () => {
  it('follows the selection in the graph, and leads it', async () => {
    await open();
    await view.find('kqv_out-5');
    const { viewOf, shards } = nodeNamed('kqv_out-5');
    const root = snapshots.planned.nodes[viewOf!];
    await view.details.getByRole('button', { name: `b${shards[1].buffer}` }).click();
    const memory = view.panel('Memory');
    await textOf(memory).toContain(`b${shards[1].buffer} on CPU1 · compute`);
    await textOf(memory.locator('.aliases')).toMatch(`${root.name} is also kqv_out-5`);
    await textOf(memory.locator('tr[aria-current="true"]')).toContain(`#${root.id}–${nodeNamed('attn_out-5').id}`);
    expect(await view.isInView(view.selected)).toBe(true);

    await view.find('blk.7.ffn_up.weight');
    await textOf(memory).toContain('on CPU1 · weights');
    const label = memory.locator('.buffer-map').getByText('blk.7.ffn_down.weight');
    await label.click();
    await labelOf(view.selected).toMatch(/^blk.7.ffn_down.weight,/);
    await memory.getByRole('button', { name: 'cache' }).first().click();
    await memory.getByRole('button', { name: 'cache_k_l3', exact: true }).click();
    await labelOf(view.selected.first()).toMatch(/^cache_k_l3,/);
  });

  it('shows the pieces of a multi-buffer', async () => {
    await open(snapshots.multiBuffer);
    await view.button('Memory').click();
    await textOf(view.page.getByRole('list', { name: 'Devices' })).toMatch(/weights \S+ \S+ piece 1 of \d.*piece 2 of/);
  });
});
