import type { Locator } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { formatBytes } from '../../extension/protocol/bytes';
import type { FromInspector, ToInspector } from '../../extension/protocol/inspector-view';
import { launchChromium, saveScreenshot } from '../support/chromium';
import { InspectorPage, type InspectorTheme } from './inspector-page';
import { takeSnapshots, type Snapshots } from './inspector-snapshots';
import { openWebview, type WebviewHarness } from './webview-harness';

let snapshots: Snapshots;
let harness: WebviewHarness<ToInspector, FromInspector>;
let view: InspectorPage;

beforeAll(async () => {
  const [taken, browser] = await Promise.all([takeSnapshots(), launchChromium()]);
  snapshots = taken;
  harness = await openWebview(browser, 'inspector');
  view = new InspectorPage(harness.page);
  return () => browser.close();
});
afterEach(() => expect(harness.problems.splice(0)).toEqual([]));

/** An empty step makes the page forget the user's place, at a fraction of the cost of a new page. */
async function open(snapshot = snapshots.planned, theme: InspectorTheme = 'dark', width = 1200): Promise<void> {
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshot, nodes: [], collectives: [] } });
  await view.graph.waitFor({ state: 'detached' });
  await view.setWindow(theme, width);
  await harness.send({ kind: 'snapshot', snapshot });
  await view.graph.waitFor();
}

const nodeNamed = (name: string, snapshot = snapshots.planned) => snapshot.nodes.find((node) => node.name === name)!;
const textOf = (locator: Locator) => expect.poll(async () => (await locator.innerText()).replace(/\s+/g, ' '));
const labelOf = (locator: Locator) => expect.poll(() => locator.getAttribute('aria-label'));
const labelsOf = (locator: Locator) => locator.locator('text').allTextContents();
const openSections = () => expect.poll(() => view.openSections());

describe('the graph', () => {
  it("starts on the first layer, below the step's facts and above the other layers' summaries", async () => {
    await open();
    await openSections().toEqual(['Layer 0']);
    expect(await view.isInView(view.node('attn_norm-0'))).toBe(true);
    await labelOf(view.heading('Layer 5')).toMatch(/\d+ split, \d+ mirrored, 2 partial, 2 all-reduces \(2 KiB\)/);
    await textOf(view.page.locator('.facts')).toMatch(/random planned 1 token .* 24 all-reduces/);
    const weights = snapshots.planned.devices.map(({ weightBytes }) => formatBytes(weightBytes));
    await textOf(view.page.getByRole('table')).toContain(`CPU0 CPU1 weights ${weights.join(' ')} cache`);
    await textOf(view.legend).toMatch(/split.*mirrored.*partial.*host.*collective.*fallback/);
  });

  it("shows each node's state, its slices in proportion and their buffers, and the collectives", async () => {
    await open();
    for (const name of ['ffn_up-0', 'blk.0.ffn_up.weight']) {
      const { shards, split } = nodeNamed(name);
      const slices = view.node(name).locator('.slice');
      const widths = await slices.evaluateAll((all) => all.map((slice) => Number(slice.getAttribute('width'))));
      expect(widths[0] / widths[1]).toBeCloseTo(shards[0].shape[split.axis!] / shards[1].shape[split.axis!]);
      expect(widths[0]).toBeGreaterThan(2 * widths[1]);
      expect(await labelsOf(view.node(name))).toContain(`b${shards[0].buffer}`);
    }
    expect(await labelsOf(view.node('ffn_up-0'))).toEqual(['ffn_up-0', 'MUL_MAT', 'split, axis 0', '768', 'b0', 'b1']);
    expect(await view.node('ffn_out-0').locator('.hatching').count()).toBe(2);
    const reduction = view.page.locator('.item > .collective').first();
    expect((await labelsOf(reduction)).join(' ')).toBe(`all-reduce 1 KiB ${snapshots.planned.collectives[0].reason}`);
  });

  it('opens and folds layers under the pointer, and shows views on request', async () => {
    await open();
    await view.heading('Layer 0').click();
    await openSections().toEqual([]);
    const title = view.heading('Layer 3').locator('.name');
    const before = await view.box(title);
    await title.click();
    await openSections().toEqual(['Layer 3']);
    expect(await view.box(title)).toEqual(before);

    expect(await view.node('kqv_out-3').count()).toBe(0);
    await view.page.getByLabel('Views').check();
    await labelOf(view.node('kqv_out-3')).toContain('RESHAPE');
    await view.button('Fold all layers').click();
    await openSections().toEqual([]);
  });

  it('zooms, pans and fits', async () => {
    await open();
    const card = view.node('attn_norm-0').locator('.outline');
    const start = await view.box(card);
    await view.page.mouse.move(20, 400);
    await view.page.mouse.down();
    await view.page.mouse.move(50, 360);
    await view.page.mouse.up();
    await view.page.mouse.wheel(0, 100);
    await expect.poll(async () => Math.round((await view.box(card)).y - start.y)).toBe(-140);
    expect((await view.box(card)).x - start.x).toBeCloseTo(30, 0);

    await view.button('Zoom in').click();
    expect((await view.box(card)).width / start.width).toBeCloseTo(1.25);
    await view.button('Fit the graph').click();
    for (const title of ['Input', 'Output']) expect(await view.isInView(view.heading(title))).toBe(true);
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
    await textOf(view.details.getByRole('region', { name: 'View of' })).toContain(root.name);
    await labelOf(view.selected).toContain(root.name);
    await view.node('attn_out-4').click();
    await textOf(view.details.locator('h2')).toBe('attn_out-4');
  });

  it('stays selected and in place, with the zoom and the open layers, when a live snapshot arrives', async () => {
    await open();
    await view.find('ffn_up-9');
    await view.press('+', 'Shift+ArrowDown');
    const before = await view.box(view.selected);

    await harness.send({ kind: 'snapshot', snapshot: snapshots.live });
    await textOf(view.page.locator('.source')).toBe('live');
    await openSections().toEqual(['Layer 0', 'Layer 9']);
    await textOf(view.details.locator('h2')).toBe('ffn_up-9');
    const after = await view.box(view.selected);
    for (const side of ['x', 'y', 'width'] as const) expect(after[side]).toBeCloseTo(before[side], 0);
  });
});

it('searches by operation, state and buffer, and reaches nodes that are not drawn', async () => {
  await open();
  await view.searchBox.fill('mul_mat partial');
  await textOf(view.page.getByRole('status')).toBe('24 matches');
  expect(await labelsOf(view.heading('Layer 6'))).toContain('2 matches');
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
  await view.press('ArrowRight', 'ArrowDown', 'ArrowDown');
  await labelOf(view.selected).toMatch(/^blk.1.attn_norm.weight,/);
  expect(await view.isInView(view.selected)).toBe(true);
  expect(await view.graph.getAttribute('aria-activedescendant')).toBe(await view.selected.getAttribute('id'));

  await view.press('Tab', 'Tab', 'Enter');
  await labelOf(view.selected).toMatch(/^attn_norm-1,/);
  await view.press('Shift+Tab', 'ArrowLeft', 'ArrowLeft');
  await openSections().toEqual(['Layer 0']);
  await view.press('End', 'Enter');
  await openSections().toEqual(['Layer 0', 'Output']);
  await view.press('Escape');
  await expect.poll(() => view.selected.count()).toBe(0);
});

it('says why there is no graph, and keeps the last one through an error', async () => {
  await harness.reload();
  await textOf(view.page.getByRole('status')).toContain('Loading');
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, nodes: [], collectives: [] } });
  await textOf(view.page.getByRole('status')).toContain('no nodes');
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, buffers: [] } });
  await textOf(view.page.getByRole('alert')).toMatch(/damaged: node \d+ is in buffer 0/);

  await harness.send({ kind: 'snapshot', snapshot: snapshots.planned });
  await harness.send({ kind: 'status', text: 'The engine stopped.', isError: true });
  await textOf(view.page.getByRole('alert')).toBe('The engine stopped.');
  await openSections().toEqual(['Layer 0']);
  await view.button('Try again').click();
  await expect.poll(() => harness.received.slice(-2)).toEqual([{ kind: 'ready' }, { kind: 'refresh' }]);
});

it('leaves a name that looks like HTML as text', async () => {
  const name = '<img src=x>"]</svg>';
  const snapshot = structuredClone(snapshots.planned);
  snapshot.model = snapshot.devices[0].name = snapshot.collectives[0].reason = name;
  nodeNamed('attn_out-0', snapshot).name = name;
  await open(snapshot);
  await view.find('<img');
  await textOf(view.details.locator('h2')).toBe(name);
  expect(await labelsOf(view.selected)).toContain(name);
  await view.searchBox.focus();
  await textOf(view.page.getByRole('option')).toContain(name);
  expect(await view.page.locator('img').count()).toBe(0);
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
