import { readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { cudaBuilds, folderOfBuild } from '../../extension/platform/cuda-builds';
import { cli } from '../support/cli';
import { buildFakeCuda } from '../support/fake-cuda';
import { writeRandomModel } from '../support/random-model';
import { scratchFolder } from '../support/scratch-folder';

const [cuda13] = cudaBuilds;
let place: Awaited<ReturnType<typeof buildFakeCuda>>;
let folder: string;
let flags: string[];

const bench = (...more: string[]) =>
  cli([
    'bench',
    ...flags,
    '--mode',
    'tensor',
    '--prompt-tokens',
    '0',
    '--generate-tokens',
    '2',
    '--repetitions',
    '1',
    '--json',
    ...more,
  ]);

beforeAll(async () => {
  place = await buildFakeCuda();
});
beforeEach(async () => {
  folder = scratchFolder();
  for (const name of ['XDG_DATA_HOME', 'XDG_RUNTIME_DIR', 'LD_LIBRARY_PATH', 'TMPDIR']) vi.stubEnv(name, folder);
  flags = ['--model', join(folder, 'my secret model.gguf'), '--devices', 'CUDA0,CUDA1'];
  await writeRandomModel(flags[1], { layers: 1, width: 64, feedForward: 128, heads: 2, kvHeads: 2 });
  place('driver', folder);
  if (cuda13) place('works', folderOfBuild(cuda13));
});
afterEach(() => vi.unstubAllEnvs());

describe.runIf(cuda13)("a backend's all-reduce", () => {
  it('is timed once beside the other paths, and can be asked for', async () => {
    vi.stubEnv('FAKE_ALL_REDUCE', 'works');
    const { allReduce } = JSON.parse((await bench()).stdout);
    const timed = allReduce.candidates.filter(({ microseconds }) => microseconds > 0);
    expect(timed.map(({ name }) => name)).toEqual(['host', 'copies', 'backend']);
    expect(JSON.parse((await bench('--depth', '9')).stdout)).toMatchObject({ allReduce, depth: 9 });
    expect((await cli(['verify', ...flags, '--mode', 'tensor', '--all-reduce', 'backend'])).stdout).toMatch(
      /^Matches.* Sums went by the backend's own/,
    );
  });

  it.each([
    ['wrong', /gave CUDA0 wrong sums/],
    ['aborts', /its trial ended early .*illegal memory access/],
    ['hangs', /did not finish in 15 s/],
  ])('that is %s is passed over with its reason, and refused by name', async (kind, reason) => {
    vi.stubEnv('FAKE_ALL_REDUCE', kind);
    vi.stubEnv('SHARDSCOPE_STALL_TIMEOUT_MS', '15000');
    const { status, stdout, stderr } = await bench();
    const { allReduce, generatedTokensPerSecond } = JSON.parse(stdout);
    expect([status, generatedTokensPerSecond > 0]).toEqual([0, true]);
    expect(['host', 'copies']).toContain(allReduce.chosen);
    expect(allReduce.candidates).toContainEqual({
      name: 'backend',
      refusal: expect.stringMatching(reason),
      isFault: true,
    });
    expect(stderr).toMatch(/The all-reduce "backend" is passed over/);

    const forced = await bench('--all-reduce', 'backend');
    expect(forced).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/"backend" cannot be used.*leave --all-reduce to auto/),
    });
    expect(forced.stderr).toMatch(reason);
    expect((await cli(['place', ...flags, '--all-reduce', 'backend'])).stderr).toMatch(/"backend" cannot be used/);
  });
});

describe('check', () => {
  it('makes a model for CPU shards, and leaves no file of it', async () => {
    const { status, stdout } = await cli(['check', '--devices', 'cpu,cpu', '--threads', '1', '--json']);
    const report = JSON.parse(stdout);
    expect([status, report.ok, report.chosen]).toEqual([0, true, 'host']);
    expect(report.runs.map(({ name, path, outcome }) => [path ?? name, outcome])).toEqual([
      ['cpu alone', 'reference'],
      ['layer mode', 'passed'],
      ['host', 'passed'],
      ['copies', 'passed'],
      ['backend', 'absent'],
    ]);
    expect(readdirSync(folder).filter((name) => name.startsWith('shardscope-check'))).toEqual([]);
  });

  it('still reports if its result cannot be saved', async () => {
    const env = { XDG_DATA_HOME: flags[1] };
    const { status, stdout } = await cli(['check', '--devices', 'cpu,cpu', '--threads', '1'], { env });
    expect(status).toBe(1);
    expect(stdout).toMatch(/No graphics card was tested\. .*cannot be saved[^]*tensor mode, copies +\| passed/);
  });

  it.runIf(cuda13)('fails a path that sums wrongly, keeps the verdict, and reports nothing private', async () => {
    vi.stubEnv('FAKE_ALL_REDUCE', 'wrong');
    const { status, stdout } = await cli(['check', ...flags, '--threads', '1']);
    expect(status).toBe(1);
    expect(stdout).toMatch(/These failed: tensor mode, backend\. They are not used unless you force them/);
    expect(stdout).toMatch(/\| tensor mode, copies +\| passed/);
    for (const secret of ['secret', folder, ` ${hostname()} `]) expect(stdout).not.toContain(secret);
    expect(JSON.parse(readFileSync(join(folder, 'shardscope/checks.json'), 'utf8'))).toMatchObject({
      version: 1,
      checks: [{ passed: ['host', 'copies'], failed: ['backend'] }],
    });
  });
});
