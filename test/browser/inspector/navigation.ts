import { describe, expect, it } from 'vitest';
import { formatBytes } from '../../../extension/base/bytes';
import {
  snapshots,
  harness,
  view,
  open,
  nodeNamed,
  eventually,
  textOf,
  labelOf,
  labelsOf,
  openSections,
} from './fixture';

describe('a selected node', () => {
  it('shows its states, its shards and their owners, and leads to its sources and their roots', async () => {
    await open();
    await view.find('attn_out-4');
    await textOf(view.details).toContain('256 f32 As computed partial After reduction mirrored Rule row-parallel');
    await textOf(view.details.getByRole('region', { name: 'Sources' })).toMatch(/kqv_out-4 split, axis 0/);

    await view.button('blk.4.attn_output.weight').click();
    const { shape, ranges, buffer, offset, bytes } = nodeNamed('blk.4.attn_output.weight').shards[1];
    await textOf(view.details).toContain(
      `CPU1 ${shape[0]}×256 [${ranges?.[0].join(', ')}) ` +
        `b${buffer} weights, ${formatBytes(snapshots.planned.buffers[buffer!].size)} ` +
        `${formatBytes(bytes)} at offset ${offset.toLocaleString('en-US')}`,
    );

    await view.find('kqv_out-4');
    const root = snapshots.planned.nodes[nodeNamed('kqv_out-4').viewOf!];
    await textOf(view.details.getByRole('region', { name: 'Views back to the root' })).toContain(root.name);
    await labelOf(view.selected).toContain(root.name);
    await view.node('attn_out-4').click();
    await textOf(view.details.locator('h2')).toBe('attn_out-4');
  });

  it('lights the path back to the weights that caused its split', async () => {
    await open();
    await view.find('ffn_swiglu-2');
    await view.button('Why this split?').click();
    await textOf(view.panel('Why this split?')).toMatch(/plan divides blk.2.ffn_up.weight and blk.2.ffn_gate.weight/);
    const lit = await view.page.locator('.lit:not(.link) > :is(.name, .label)').allTextContents();
    expect(lit).toEqual(['ffn_gate.weight', 'ffn_gate-2', 'ffn_up.weight', 'ffn_up-2', 'ffn_swiglu-2']);
    expect(await view.page.locator('.link.lit').count()).toBe(2);

    await view.find('l_out-2');
    expect(await view.page.locator('.lit').count()).toBe(0);
    await textOf(view.panel('Sources')).toContain('ffn_out-2 partial → mirrored');
    await view.press('w');
    await labelOf(view.page.locator('.collective.lit')).toContain('all-reduce of ffn_out-2');
  });

  it('stays selected and in place, with the zoom and the open layers, when a live snapshot arrives', async () => {
    await open();
    await view.find('ffn_up-9');
    await view.press('+', 'Shift+ArrowDown');
    const before = await view.box(view.selected);

    await harness.send({ kind: 'snapshot', snapshot: snapshots.live });
    await textOf(view.page.locator('.source')).toBe('live');
    await view.settle();
    await textOf(view.details.locator('h2')).toBe('ffn_up-9');
    const after = await view.box(view.selected);
    for (const side of ['x', 'y', 'width'] as const) expect(after[side]).toBeCloseTo(before[side], 0);
  });
});

it('searches by operation, state and buffer, and reaches nodes that are not drawn', async () => {
  await open();
  await view.toggle('Layer 0');
  await view.searchBox.fill('mul_mat partial');
  await textOf(view.page.getByRole('status')).toBe('24 matches');
  expect(await labelsOf(view.heading('Layer 0'))).toContain('2 matches');
  expect(await view.page.locator('.card.found .name').allTextContents()).toEqual(['attn_out-0', 'ffn_out-0']);

  await view.searchBox.fill(`b${nodeNamed('cache_v_l2').shards[0].buffer} leaf`);
  await view.page.getByRole('option', { name: 'cache_v_l2' }).click();
  await labelOf(view.selected.first()).toMatch(/^cache_v_l2,/);

  await view.searchBox.fill('mirrored');
  await view.press('ArrowUp', 'Enter');
  await textOf(view.details.locator('h2')).toBe('result_norm');
  await view.find('attn_inp_kq_mask');
  await labelOf(view.selected).toContain('FLASH_ATTN_EXT');
  await view.find(`#${snapshots.planned.nodes.find(({ split }) => split.rule === 'not computed')?.id}`);
  await textOf(view.details).toContain('does not compute it');
});

it('is used with the keyboard alone', async () => {
  await open();
  await view.press('/', ...'l_out-0', 'Enter', 'PageDown');
  await labelOf(view.selected).toMatch(/^Layer 1:/);
  await view.press('ArrowRight', 'ArrowDown', 'ArrowDown', 'ArrowDown');
  await labelOf(view.selected).toMatch(/^blk.1.attn_norm.weight,/);
  expect(await view.isInView(view.selected)).toBe(true);
  expect(await view.graph.getAttribute('aria-activedescendant')).toBe(await view.selected.getAttribute('id'));

  await view.press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter');
  await labelOf(view.selected).toMatch(/^attn_norm-1,/);
  await view.press('Shift+Tab', 'ArrowLeft', 'ArrowLeft', 'ArrowLeft', 'ArrowLeft');
  await labelOf(view.selected).toMatch(/^Layer 1:/);
  expect(await view.selected.getAttribute('aria-expanded')).toBe('false');
  await view.press('End', 'Enter');
  await openSections().toContain('Output');
  await view.press('Escape');
  await eventually(() => view.selected.count()).toBe(0);
});
