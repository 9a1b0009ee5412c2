import type { Locator } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import { formatBytes } from '../../extension/protocol/bytes';
import type { FromInspector, Subject, ToInspector } from '../../extension/protocol/inspector-view';
import type { Profile } from '../../extension/protocol/measurements';
import { launchChromium, saveScreenshot } from '../support/chromium';
import { InspectorPage, type InspectorTheme } from './inspector-page';
import { repeatLayers, takeSnapshots, type Snapshots } from './inspector-snapshots';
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

const engine: Subject = { kind: 'engine', step: { role: 'chat', phase: 'generation' } };

/** An empty step makes the page forget the user's place, at a fraction of the cost of a new page. */
async function open(snapshot = snapshots.planned, theme: InspectorTheme = 'dark', width = 1200): Promise<void> {
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, nodes: [], collectives: [] } });
  await view.graph.waitFor({ state: 'detached' });
  await view.setWindow(theme, width);
  await harness.send({ kind: 'subject', subject: engine });
  await harness.send({ kind: 'snapshot', snapshot });
  await view.graph.waitFor();
}

const nodeNamed = (name: string, snapshot = snapshots.planned) => snapshot.nodes.find((node) => node.name === name)!;
const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 10_000 });
const textOf = (locator: Locator) => eventually(async () => (await locator.innerText()).replace(/\s+/g, ' '));
const labelOf = (locator: Locator) => eventually(() => locator.getAttribute('aria-label'));
const labelsOf = (locator: Locator) => locator.locator('text').allTextContents();
const lastRequest = () => eventually(() => harness.received.at(-1));
const fillsOf = (locator: Locator) => locator.evaluateAll((all) => all.map((shape) => getComputedStyle(shape).fill));
const openSections = () => eventually(() => view.openSections());

async function exported(button: string): Promise<string> {
  harness.received.length = 0;
  await view.button(button).click();
  await lastRequest().toMatchObject({ kind: 'export' });
  await harness.send({ kind: 'done', task: 'export' });
  return (harness.received[0] as { text: string }).text;
}

/** As a strict parser reads it: a file that is not well-formed has no text. */
function textsIn(svg: string): Promise<string[]> {
  return view.page.evaluate((source) => {
    const picture = new DOMParser().parseFromString(source, 'image/svg+xml');
    const texts = picture.querySelector('parsererror') ? [] : [...picture.querySelectorAll('text')];
    return texts.map((text) => text.textContent);
  }, svg);
}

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

it('says why there is no graph, and keeps the last one through an error', async () => {
  await harness.reload();
  await textOf(view.page.getByRole('status')).toContain('Loading');
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, nodes: [], collectives: [] } });
  await textOf(view.page.getByRole('status')).toContain('no nodes');
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, buffers: [] } });
  await textOf(view.page.getByRole('alert')).toMatch(/damaged: node \d+ is in buffer \d/);
  await harness.send({ kind: 'snapshot', snapshot: { ...snapshots.planned, version: 2 as 1 } });
  await textOf(view.page.getByRole('alert')).toContain('newer than 1. Update Shardscope.');

  await harness.send({ kind: 'snapshot', snapshot: snapshots.planned });
  await harness.send({ kind: 'status', text: 'The engine stopped.', isError: true });
  await textOf(view.page.getByRole('alert')).toBe('The engine stopped.');
  expect(await view.heading('Layer 0').isVisible()).toBe(true);
  await view.button('Try again').click();
  await eventually(() => harness.received.slice(-2)).toEqual([{ kind: 'ready' }, { kind: 'refresh' }]);
});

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

describe('a live step', () => {
  it('is chosen by role and phase, and is the only kind that can be measured', async () => {
    await open();
    await view.page.getByLabel('Which step').selectOption('prompt');
    await lastRequest().toEqual({ kind: 'chooseStep', step: { phase: 'prompt' } });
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

it('plans for imagined devices, and compares a plan with the one before or with a file', async () => {
  const plan = { memory: [2 ** 33, 2 ** 33], cacheType: 'f16' as const, tokens: 1 };
  await open();
  await harness.send({ kind: 'subject', subject: { kind: 'model', plan } });
  await view.button('Compare').click();
  await view.button('Keep as baseline').click();
  await textOf(view.panel('Compare')).toContain('Every node is divided as in the baseline.');

  const form = view.page.getByRole('group', { name: 'Imagined devices' });
  await form.getByLabel('Devices').fill('80');
  await view.button('Plan').click();
  await textOf(form.getByRole('alert')).toBe('Give 1 to 16 devices.');
  await form.getByLabel('Cache type').selectOption('q8_0');
  await form.getByLabel('Devices').fill('8');
  await view.press('Enter');
  await lastRequest().toEqual({
    kind: 'choosePlan',
    plan: { ...plan, memory: Array(8).fill(2 ** 33), cacheType: 'q8_0' },
  });
  await harness.send({ kind: 'snapshot', snapshot: snapshots.eightDevices });
  await textOf(view.page.getByLabel('Totals')).toContain('Devices 2 8 +6');
  await textOf(view.page.getByLabel('Changed nodes')).toMatch(/ffn_up-0 MUL_MAT 7\d% 2\d% (1\d% ){8}/);
  expect((await labelsOf(view.heading('Layer 0'))).join()).toMatch(/\d+ changes/);

  await view.button('Forget it').click();
  await view.button('Open a baseline…').click();
  await lastRequest().toEqual({ kind: 'compare' });
  await harness.send({ kind: 'comparison', name: 'one.shardscope.json', snapshot: snapshots.oneDevice });
  await harness.send({ kind: 'done', task: 'compare' });
  await textOf(view.page.getByLabel('Changed nodes')).toContain(
    'attn_out-0 MUL_MAT mirrored, 1 copy partial → all-reduce',
  );
});

it('saves the snapshot, and exports all of the graph as a picture that stands alone', async () => {
  await open();
  await view.button('Save snapshot').click();
  await lastRequest().toEqual({ kind: 'save' });
  await harness.send({ kind: 'done', task: 'save' });

  await view.toggle('Layer 0');
  const svg = await exported('Export SVG');
  expect(await textsIn(svg)).toEqual(expect.arrayContaining(['ffn_up-0', 'all-reduce', 'Output']));
  expect(svg).toContain('fill="rgb(31, 31, 31)"');
  expect(svg).toContain('marker-end="url(#arrow)"');
  expect(svg).not.toMatch(/var\(|oklch\(|color\(/);
});

it('leaves a name that looks like HTML or DOT as text, in the page and in exports', async () => {
  const name = '<img src=x>"]</svg>';
  const snapshot = structuredClone(snapshots.planned);
  snapshot.model = snapshot.devices[0].name = snapshot.collectives[0].reason = name;
  nodeNamed('attn_out-0', snapshot).name = name;
  await open(snapshot);
  await view.find('<img');
  await textOf(view.details.locator('h2')).toBe(name);
  expect(await labelsOf(view.selected)).toContain(name);
  await view.searchBox.focus();
  await textOf(view.page.getByRole('listbox')).toContain(name);
  await view.press('Enter', 'w', 'm');
  await textOf(view.panel('Memory')).toContain(name);
  expect(await view.page.locator('img').count()).toBe(0);
  expect(await textsIn(await exported('Export SVG'))).toContain(name);
  expect(await exported('Export DOT')).toContain('label="<img src=x>\\"]</svg>\\n');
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
