import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { dist } from '../../scripts/lib/paths';
import { cli, cliPath } from '../support/cli';
import { writeRandomModel } from '../support/random-model';
import { expectConsistent } from '../support/snapshot-checks';

const folder = mkdtempSync(join(tmpdir(), 'shardscope-test-'));
const at = (name: string) => join(folder, name);
const model = ['--model', at('model.gguf'), '--context', '512'];
const twoShards = [...model, '--devices', 'cpu,cpu'];
const brief = ['--max-tokens', '6', '--temperature', '0'];

async function output(...args: string[]) {
  const { status, stdout, stderr } = await cli(args);
  expect(status, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  await writeRandomModel(at('model.gguf'), { fillIn: true });
  writeFileSync(at('notes.gguf'), 'These are only notes.');
  writeFileSync(at('code.py'), '\ufeffname = "😀" + \r\nprint(name)\r\n');
  const bytes = readFileSync(at('model.gguf'));
  bytes.write('llamb', bytes.indexOf('llama'));
  writeFileSync(at('unknown.gguf'), bytes);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe('commands', () => {
  it('chat prints the reply, or JSON with its counts', async () => {
    const reply = JSON.parse(await output('chat', 'hello', ...twoShards, ...brief, '--json'));
    expect(reply).toMatchObject({ generatedTokens: 6, draftedTokens: 0, acceptedTokens: 0 });
    expect(await output('chat', 'hello', ...twoShards, ...brief)).toBe(`${reply.text}\n`);
  });

  it('chat without a prompt takes a turn per line, and reads each only once', async () => {
    const { stdout } = await cli(['chat', ...twoShards, ...brief, '--json'], { input: 'one\n\ntwo\n' });
    const [first, second, ...rest] = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rest).toEqual([]);
    expect(second.reusedTokens).toBeGreaterThanOrEqual(first.promptTokens);
  });

  it('chat --file reads standard input only if asked, and attaches it', async () => {
    const tokens = async (...flags: string[]) => {
      const { stdout } = await cli(['chat', 'Explain', ...model, '--threads', '1', ...brief, '--json', ...flags], {
        input: 'x = 1\n'.repeat(30),
      });
      return JSON.parse(stdout).promptTokens;
    };
    expect(await tokens('--file', '-')).toBeGreaterThan((await tokens()) + 30);
  });

  it('complete counts columns in UTF-16 units', async () => {
    const { prompt, text, reason } = JSON.parse(
      await output('complete', at('code.py'), '--line', '1', '--column', '12', ...twoShards, '--json'),
    );
    expect(prompt).toBe('<|fim_prefix|><|fim_suffix|> + \nprint(name)\n<|fim_middle|>name = "😀"');
    expect(text === '').toBe(reason !== null);
  });

  it('graph prints the snapshot, or a line per node', async () => {
    const snapshot = JSON.parse(await output('graph', ...twoShards, '--batch', '7', '--json'));
    expectConsistent(snapshot);
    expect(snapshot).toMatchObject({ version: 1, tokens: 7, devices: [{ name: 'CPU0' }, { name: 'CPU1' }] });
    const [, nodes] = (await output('graph', ...twoShards, '--batch', '7')).split('\n\n');
    expect(nodes.split('\n')).toHaveLength(1 + snapshot.nodes.length);
    expect(nodes).toMatch(/Qcur-0 +MUL_MAT +f32 +256x7 +split:0 +column-parallel +128x7 in b\d+\+\d+ +128x7 in b/);
  });

  it('graph changes only the lines of what differs between two plans', async () => {
    const linesFor = async (split: string) => (await output('graph', ...twoShards, '--split', split)).split('\n');
    const [even, uneven] = await Promise.all([linesFor('1,1'), linesFor('15,1')]);
    const find = (lines: string[], name: string) => lines.find((line) => line.includes(` ${name} `));
    // Larger shards move what lies after them, but no column.
    const unplaced = (line) => line.replace(/\+[\d ]+/g, (offset) => ' '.repeat(offset.length));
    expect(unplaced(find(uneven, 'l_out-1'))).toBe(unplaced(find(even, 'l_out-1')));
    expect(find(even, 'blk.0.ffn_down.weight')).toContain(' 0:384|384:768 ');
    expect(find(even, 'ffn_out-1')).toMatch(/ all-reduce .* blk.1.ffn_down.weight as split:0, \S+ as split:0$/);
  });

  it('graph plans for imagined cards, and can mark the node that would fail', async () => {
    const cards = ['--imagine', '--memory', '1GiB,2GiB', '--max-buffer', '100KiB'];
    const { status, stdout, stderr } = await cli(['graph', ...model, ...cards, '--keep-going']);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/ffn_down.weight on GPU0 needs/)]);
    expect(stdout).toMatch(/^GPU1 .* 2 GiB$/m);
    expect(stdout.match(/^.*FAILS/gm)).toEqual([expect.stringContaining(' blk.0.ffn_down.weight ')]);
  });

  it('logits writes a float32 row per token', async () => {
    expect(await output('logits', '--tokens', '1, 2,3', '--step', '1', '--out', at('rows'), ...twoShards)).toBe('');
    const rows = new Float32Array(new Uint8Array(readFileSync(at('rows'))).buffer);
    expect(rows).toHaveLength(3 * 512);
    expect(rows.every((value) => Number.isFinite(value) && value !== 0)).toBe(true);
  });

  it('verify compares with the unsharded model', async () => {
    expect(await output('verify', ...twoShards)).toMatch(/^Matches the unsharded model: error \S+, tolerance 1.0e-4/);
  });

  it('verify runs in a context smaller than its batch', async () => {
    expect(await output('verify', ...model, '--devices', 'cpu', '--context', '8')).toMatch(/^Matches/);
  });

  it('bench reports each run and their mean, and leaves out a test of no tokens', async () => {
    const args = ['bench', ...twoShards, '--prompt-tokens', '0', '--generate-tokens', '4', '--repetitions', '2'];
    const { generatedSamples, ...result } = JSON.parse(await output(...args, '--json'));
    expect(result).toMatchObject({ promptTokensPerSecond: 0, promptSamples: [], devices: ['CPU0', 'CPU1'] });
    expect(generatedSamples).toEqual([expect.any(Number), expect.any(Number)]);
    expect(result.generatedTokensPerSecond).toBeCloseTo((generatedSamples[0] + generatedSamples[1]) / 2);
    expect(await output(...args)).toMatch(/^tensor on CPU0, CPU1 +tokens\/s.*\ngenerating 4 +\d.*\n$/);
  });

  it('tune measures the three modes, and auto then takes the winner', async () => {
    const env = { XDG_DATA_HOME: at('data'), HOME: at('data') };
    const run = async (...args: string[]) => {
      const short = ['--prompt-tokens', '4', '--generate-tokens', '2', '--repetitions', '1', '--json'];
      return JSON.parse((await cli([...args, ...model, ...short], { env })).stdout);
    };
    const { results, winner } = await run('tune', '--devices', 'cpu,cpu,cpu');
    expect(results.map(({ mode, devices, speed }) => [mode, devices.length, speed.seconds > 0])).toEqual([
      ['single', 1, true],
      ['layer', 3, true],
      ['tensor', 3, true],
    ]);
    const file = at(`data/${readdirSync(at('data'), { recursive: true }).find((name) => name.endsWith('.json'))}`);
    const saved = JSON.parse(readFileSync(file, 'utf8'));
    expect(saved).toMatchObject({ version: 2, winner });

    // So small a model is fastest unsplit, which is the default too.
    writeFileSync(file, JSON.stringify({ ...saved, winner: { mode: 'layer', devices: results[1].devices } }));
    expect(await run('bench')).toMatchObject({ mode: 'layer', devices: ['CPU0', 'CPU1', 'CPU2'] });
    expect(await run('bench', '--devices', 'cpu,cpu')).toMatchObject({ mode: 'tensor' });
  });

  it('tune gives its figures even if it cannot save the winner', async () => {
    const short = ['--threads', '1', '--prompt-tokens', '1', '--generate-tokens', '1', '--repetitions', '1'];
    const env = { XDG_DATA_HOME: at('notes.gguf'), HOME: at('notes.gguf') };
    const { status, stderr } = await cli(['tune', ...twoShards, ...short], { env });
    expect(status).toBe(2);
    expect(stderr).toMatch(/could not be saved.*make room.*single mode on cpu reads \d.*layer .*tensor .*tokens\/s/);
  });

  it('graph keeps the status of a refusal when its reader has left', async () => {
    const child = spawn(process.execPath, [cliPath, 'graph', ...twoShards, '--max-buffer', '100KiB', '--keep-going']);
    child.stdout.destroy();
    expect(await once(child, 'exit')).toEqual([2, null]);
  });

  it('has our CUDA kernels built in, and ignores their option on other devices', async () => {
    expect(readFileSync(join(dist, 'native/shardscope.node')).includes('.entry shardscope_sum(')).toBe(true);
    const reply = (...flags: string[]) => output('chat', 'hi', ...twoShards, ...brief, ...flags);
    expect(await reply('--cuda-fast-paths', 'on')).toBe(await reply());
  });

  it('plan prints the layout', async () => {
    expect(await output('plan', ...twoShards, '--split', '75%,25%')).toContain(
      'blk.0.ffn_down.weight f16 768x256\t576:0 192:1 matrix\n',
    );
  });

  it('devices lists the names that --devices takes', async () => {
    expect(await output('devices')).toMatch(/^cpu +cpu +\S+ [GM]iB/m);
  });
});

describe('bad input gets one message with a remedy, and status 2', () => {
  const logits = ['logits', ...model, '--out', at('rows')];
  const cases: [string[], RegExp][] = [
    [['chat', 'hi', '--model', at('gone.gguf')], /gone.gguf does not exist\. Check the path/],
    [['graph', '--model', at('notes.gguf')], /notes.gguf is not a GGUF/],
    [['chat', 'hi', '--model', at('unknown.gguf')], /unknown model architecture: 'llamb'\..* Choose another model/],
    [['chat', 'hi', ...model, '--devices', 'cpu,CUDA7'], /no device "CUDA7".*Choose from: .*cpu/],
    [['graph'], /No model was given\. Name a GGUF file with --model/],
    [['graph', ...model, '--mode', 'row'], /--mode is "row"\. It must be one of auto/],
    [['graph', ...twoShards, '--mode', 'single'], /Single mode runs on one device/],
    [
      ['graph', ...model, '--devices', Array(16).fill('cpu').join(), '--mode', 'layer'],
      /at most 15 devices, and there are 16\. List fewer, or choose tensor mode/,
    ],
    [['graph', ...twoShards, '--split', '1,1,1'], /--split needs one value per device/],
    [
      ['graph', ...twoShards, '--cache-type', 'q8_0', '--flash-attention', 'off'],
      /q8_0 needs flash attention\. Turn --flash-attention on/,
    ],
    [['graph', ...model, '--imagine'], /Imagined cards are given by their memory alone.* --memory/],
    [['graph', ...twoShards, '--batch', '600'], /600 tokens does not fit/],
    [
      ['chat', 'hi', ...twoShards, '--max-buffer', '100KiB'],
      /blk.0.ffn_down.weight on CPU0 needs 196608 bytes.*Raise the max buffer/,
    ],
    [['graph', ...twoShards, '--max-buffer', '100KiB'], /weight on CPU0 needs \d+ bytes.*Raise the max buffer/],
    [
      ['chat', 'hi', ...twoShards, '--memory', '64KiB,64KiB'],
      /CPU0 needs .* over its budget.*Raise the budget in --memory/,
    ],
    [['chat', 'hi', ...model, '--lora', at('model.gguf')], /is a model, not a LoRA adapter/],
    [['chat', ' ', ...model], /The prompt is empty/],
    [['chat', 'hi', ...model, '--max-tokens', '0'], /--max-tokens.*whole number from 1/],
    [[...logits, '--tokens', '1,512'], /no token 512\. Use tokens from 0 to 511/],
    [[...logits, '--tokens', '1,x'], /--tokens.*whole number/],
    [['logits', ...model, '--tokens', '1', '--out', at('no/such/folder')], /cannot be written/],
    [['logits', ...model, '--tokens', '1', '--out', at('model.gguf')], /--out would overwrite .*model.gguf/],
    [['verify', ...twoShards, '--memory', '1KiB,1GiB'], /CPU0 needs .* over its budget/],
    [['plan', ...twoShards, '--mode', 'layer'], /no plan in layer mode/],
    [['complete', at('code.py'), '--line', '9', '--column', '1', ...model], /no line 9\. Give --line from 1 to 3/],
    [['complete', at('gone.py'), '--line', '1', '--column', '1', ...model], /gone.py does not exist/],
    [['chat', '--file', '-', ...model], /leaves none for questions\. Give a prompt/],
    [['chat', '- item one', ...model], /unknown option '- item one'.* after "--"/],
    [['chat', 'hi', '--max-token=3'], /unknown option '--max-token=3'.* See --help/],
    [['chat', 'hi', ...model, '--draft', 'ngarm'], /ngarm does not exist.* ngram, mtp, off/],
    [['graph', '--model', 'owner/repo:Q8_0'], /does not exist.*"shardscope pull owner\/repo:Q8_0"/],
    [['bench', ...model, '--prompt-tokens', '0', '--generate-tokens', '0'], /nothing to measure/],
    [['models', folder, '--devices', 'cpu', '--split', '1,2'], /--split needs one value per device/],
    [['models', folder, '--lora', at('gone.gguf')], /gone.gguf does not exist/],
    [['grpah'], /unknown command 'grpah'.*graph/],
  ];
  it.each(cases.map(([args, message]) => [message, args] as const))('%s', async (message, args) => {
    const { status, stdout, stderr } = await cli(args, { env: { SHARDSCOPE_MODELS: at('no-models') } });
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
    expect(stderr).toMatch(/^shardscope: .*\n$/);
    expect(stderr).toMatch(message);
  });
});
