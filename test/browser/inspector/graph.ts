import { describe, expect, it } from 'vitest';
import { formatBytes } from '../../../extension/base/bytes';
import { repeatLayers } from '../../benchmarks/limits/repeat-layers';
import { saveScreenshot } from '../../support/chromium';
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
  fillsOf,
  openSections,
} from './fixture';

describe('the graph', () => {
  it("starts folded, with the step's facts and each layer's summary", async () => {
    await open();
    await openSections().toEqual([]);
    await labelOf(view.heading('Layer 5')).toMatch(/\d+ split, \d+ mirrored, 2 partial, 2 all-reduces \(2 KiB\)/);
    await textOf(view.page.locator('.facts')).toMatch(/random planned .* 1 token .* 24 all-reduces/);
    const weights = snapshots.planned.devices.map(({ weightBytes }) => formatBytes(weightBytes));
    await textOf(view.page.getByRole('table')).toContain(`CPU0 CPU1 weights ${weights.join(' ')} cache`);
    await textOf(view.legend).toMatch(/split.*mirrored.*partial.*host.*collective.*fallback/);
  });

  it("shows each node's state, its slices in proportion and their buffers, and the collectives", async () => {
    await open();
    await view.toggle('Layer 0');
    for (const name of ['ffn_up-0', 'blk.0.ffn_up.weight']) {
      const { shards, split } = nodeNamed(name);
      const slices = view.node(name).locator('.slice');
      const widths = await slices.evaluateAll((all) => all.map((slice) => Number(slice.getAttribute('width'))));
      expect(widths[0] / widths[1]).toBeCloseTo(shards[0].shape[split.axis!] / shards[1].shape[split.axis!]);
      expect(widths[0]).toBeGreaterThan(2 * widths[1]);
      expect(await labelsOf(view.node(name))).toContain(`b${shards[0].buffer}`);
    }
    const buffers = nodeNamed('ffn_up-0').shards.map(({ buffer }) => `b${buffer}`);
    expect(await labelsOf(view.node('ffn_up-0'))).toEqual(['ffn_up-0', 'MUL_MAT', 'split, axis 0', '768', ...buffers]);
    expect(await view.node('ffn_out-0').locator('.hatching').count()).toBe(2);
    const reduction = view.page.locator('.item > .collective').first();
    expect((await labelsOf(reduction)).join(' ')).toBe(`all-reduce 1 KiB ${snapshots.planned.collectives[0].reason}`);
  });

  it('opens a layer into attention and feed-forward under the pointer, and shows views on request', async () => {
    await open();
    const title = view.heading('Layer 3').locator('.name');
    const before = await view.box(title);
    await title.click();
    await openSections().toEqual(['Layer 3', 'Attention', 'Feed-forward']);
    expect(await view.box(title)).toEqual(before);
    await labelOf(view.heading('Layer 3, attention')).toContain('1 partial, 1 all-reduce');
    expect(view.page.workers()).toHaveLength(1);

    expect(await view.node('kqv_out-3').count()).toBe(0);
    await view.page.getByLabel('Views').check();
    await labelOf(view.node('kqv_out-3')).toContain('RESHAPE');
    await view.toggle('Layer 3, attention');
    await openSections().toEqual(['Layer 3', 'Feed-forward']);
    expect([await view.node('attn_out-3').count(), await view.node('ffn_up-3').count()]).toEqual([0, 1]);
    await view.button('Fold all layers').click();
    await openSections().toEqual([]);
  });

  it('zooms, pans and fits', async () => {
    await open();
    await view.toggle('Layer 0');
    const card = view.node('attn_norm-0').locator('.outline');
    const start = await view.box(card);
    await view.page.mouse.move(20, 400);
    await view.page.mouse.down();
    await view.page.mouse.move(50, 360);
    await view.page.mouse.up();
    await view.page.mouse.wheel(0, 100);
    await eventually(async () => Math.round((await view.box(card)).y - start.y)).toBe(-140);
    expect((await view.box(card)).x - start.x).toBeCloseTo(30, 0);

    await view.button('Zoom in').click();
    expect((await view.box(card)).width / start.width).toBeCloseTo(1.25);
    await view.button('Fit the graph').click();
    for (const title of ['Input', 'Output']) expect(await view.isInView(view.heading(title))).toBe(true);
  });

  it('draws only what is near the view of a large graph, and goes where the minimap is clicked', async () => {
    await open(repeatLayers(snapshots.planned, 4000));
    expect(await view.page.locator('.heading').count()).toBeLessThan(40);
    expect(await view.heading('Output').count()).toBe(0);
    const { x, y, width, height } = await view.box(view.page.locator('.minimap .folded'));
    await view.page.mouse.click(x + width / 2, y + height - 2);
    expect(await view.isInView(view.heading('Output'))).toBe(true);
    expect((await view.box(view.page.locator('.minimap .viewport'))).y).toBeGreaterThan(y + height / 2);
  });

  it('starts over if a new snapshot has none of the layers in view', async () => {
    await open(repeatLayers(snapshots.planned, 4000));
    const { x, y, width, height } = await view.box(view.page.locator('.minimap .folded'));
    await view.page.mouse.click(x + width / 2, y + height / 2);
    await harness.send({ kind: 'snapshot', snapshot: snapshots.planned });
    await view.heading('Layer 1').waitFor();
    expect(await view.isInView(view.heading('Layer 1'))).toBe(true);
  });

  it('is coloured by device or by buffer', async () => {
    await open();
    await view.find('ffn_up-0');
    const [card, chip] = [view.node('ffn_up-0'), view.node('blk.0.ffn_up.weight')];
    const devices = await fillsOf(card.locator('.slice'));
    expect(await card.locator('.wash').count()).toBe(0);
    await view.press('c');
    expect(await fillsOf(card.locator('.wash'))).toEqual(devices);
    expect(await fillsOf(chip.locator('.slice'))).toEqual(devices);
    await view.page.getByLabel('Colour by').selectOption('buffer');
    expect(new Set(await fillsOf(card.or(chip).locator('.slice'))).size).toBe(4);
  });

  it('marks a fallback in the header, on its folded layer and in the graph', async () => {
    const reason = 'no rule divides ffn_swiglu-7 = SWIGLU(ffn_gate-7: split, ffn_up-7: split)';
    const gather = { kind: 'all-gather', node: nodeNamed('ffn_up-7').id, bytes: 3072, reason, fallback: true };
    await open({ ...snapshots.planned, collectives: [...snapshots.planned.collectives, gather] });
    await textOf(view.page.locator('.facts')).toContain('1 fallback');
    expect(await labelsOf(view.heading('Layer 7'))).toContain('1 fallback');
    await view.find('fallback');
    await labelOf(view.selected).toBe(`all-gather fallback of ffn_up-7, 3 KiB\n${reason}`);
    await textOf(view.details).toContain(reason);
    await saveScreenshot(view.page, 'inspector-fallback');
  });
});

it.each([
  ['light', 'oneDevice', 'rgb(59, 59, 59)'],
  ['dark', 'planned', 'rgb(204, 204, 204)'],
  ['high-contrast', 'eightDevices', 'rgb(255, 255, 255)'],
] as const)('fits a half-width column in the %s theme: %s', async (theme, key, textColour) => {
  await open(snapshots[key], theme, 560);
  expect(await view.legend.isVisible()).toBe(false);
  await view.button('Legend').click();
  await view.legend.waitFor();

  await view.find('ffn_up-2');
  await view.details.waitFor();
  expect(await view.isInView(view.selected)).toBe(true);
  expect(await view.page.evaluate(() => document.querySelector('.inspector')?.scrollWidth)).toBe(560);
  expect(await view.selected.locator('.name').evaluate((name) => getComputedStyle(name).fill)).toBe(textColour);
  const colours = await view.selected
    .locator('.slice')
    .evaluateAll((all) => all.map((slice) => getComputedStyle(slice).fill));
  expect(new Set(colours).size).toBe(snapshots[key].devices.length);
  await saveScreenshot(view.page, `inspector-${theme}`);
});
