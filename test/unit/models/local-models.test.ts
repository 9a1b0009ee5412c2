import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { open, opendir, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { inWords } from '../../../extension/cli/wording';
import { field } from '../../../extension/models/gguf/encoding';
import { searchLimits } from '../../../extension/models/limits';
import { abilitiesOf, findLocalModels } from '../../../extension/models/local-models';
import { modelsFolder } from '../../../extension/models/models-folder';
import { writeOllamaModel } from '../../support/ollama';
import { writeRandomModel } from '../../support/random-model';
import { scratchFolder, writeBareModel, writeSplitModel } from './files';

vi.mock('node:fs/promises', { spy: true });

afterEach(() => {
  vi.unstubAllEnvs();
  vi.resetAllMocks();
  vi.restoreAllMocks();
});

it.each([
  ['linux', {}, join(homedir(), '.local/share/shardscope/models')],
  ['linux', { XDG_DATA_HOME: '/data' }, join('/data/shardscope/models')],
  ['darwin', {}, join(homedir(), 'Library/Application Support/shardscope/models')],
  ['win32', { LOCALAPPDATA: '/local' }, join('/local/shardscope/models')],
  ['darwin', { SHARDSCOPE_MODELS: 'mine' }, resolve('mine')],
] as const)('on %s with %j the folder is %s', (platform, variables, expected) => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
  for (const [name, value] of Object.entries({ SHARDSCOPE_MODELS: '', XDG_DATA_HOME: '', ...variables })) {
    vi.stubEnv(name, value);
  }
  expect(modelsFolder()).toBe(expected);
});

describe("a user's models", () => {
  let home: string;
  beforeEach(() => {
    home = scratchFolder();
    for (const name of Object.keys(process.env).filter((name) =>
      /^(HF_|HUGGINGFACE_|XDG_|LLAMA_|OLLAMA_)/.test(name),
    )) {
      vi.stubEnv(name, '');
    }
    for (const name of ['HOME', 'USERPROFILE', 'LOCALAPPDATA']) vi.stubEnv(name, home);
    vi.stubEnv('SHARDSCOPE_MODELS', join(home, 'ours'));
  });

  /** A path in the home folder, whose own folder exists. */
  const at = (path: string) => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    return join(home, path);
  };
  const find = async (folders: string[] = []) => {
    const found = await findLocalModels(folders);
    const { models } = found;
    const problems = found.problems.map((problem) => ({ ...problem, message: inWords(problem.error) }));
    return { models: models.filter(({ path }) => path.startsWith(home)), problems };
  };

  it('are none at first', async () => {
    expect(await find()).toEqual({ models: [], problems: [] });
  });

  it('are listed once each, by name, without what is hidden or unfinished', async () => {
    const nested = await writeBareModel(at('ours/more/a.GGUF'));
    const [split] = await writeSplitModel(at('ours/b'));
    const plain = await writeBareModel(at('ours/c.gguf'));
    symlinkSync(plain, at('ours/link.gguf'));
    symlinkSync(join(home, 'ours'), at('ours/more/loop'));
    await writeBareModel(at('ours/.downloads/unfinished.gguf'));
    await writeBareModel(at('ours/$RECYCLE.BIN/$R1.gguf'));
    await writeBareModel(at('ours/d.gguf.partial'));
    expect(await find()).toMatchObject({ models: [{ path: nested }, { path: split }, { path: plain }], problems: [] });
  });

  it("are found in place in the other tools' folders", async () => {
    const hub = '.cache/huggingface/hub/models--owner--repo';
    const blob = await writeBareModel(at(`${hub}/blobs/1f2e`));
    for (const revision of ['aa', 'bb']) symlinkSync(blob, at(`${hub}/snapshots/${revision}/a.gguf`));
    await writeBareModel(at(`${hub}/snapshots/bb/b.gguf`));
    await writeBareModel(at('.cache/llama.cpp/c.gguf'));
    await writeBareModel(at('.lmstudio/models/owner/repo/d.gguf'));
    writeFileSync(at('.lmstudio/settings.json'), JSON.stringify({ downloadsFolder: join(home, 'disk') }));
    await writeBareModel(at('disk/owner/repo/e.gguf'));
    await writeBareModel(at('.ollama/models/blobs/sha256-0a'));
    const layers = [
      { mediaType: 'application/vnd.ollama.image.template', digest: 'sha256:0b' },
      { mediaType: 'application/vnd.ollama.image.model', digest: 'sha256:0a' },
    ];
    for (const tag of ['7b', 'latest']) {
      writeFileSync(at(`.ollama/models/manifests/registry.ollama.ai/library/f/${tag}`), JSON.stringify({ layers }));
    }
    writeFileSync(at('.ollama/models/manifests/registry.ollama.ai/library/f/damaged'), '{');
    await writeBareModel(at('mine/g.gguf'));

    const { models, problems } = await find([join(home, 'mine')]);
    expect(models.map(({ name, source, path }) => [name, basename(source), basename(path)])).toEqual([
      ['a', 'Hugging Face', 'a.gguf'],
      ['b', 'Hugging Face', 'b.gguf'],
      ['c', 'llama.cpp', 'c.gguf'],
      ['d', 'LM Studio', 'd.gguf'],
      ['e', 'LM Studio', 'e.gguf'],
      ['f:7b (without its template)', 'Ollama', 'sha256-0a'],
      ['g', 'mine', 'g.gguf'],
    ]);
    expect(problems).toEqual([]);
  });

  it.each([
    ['darwin', 'Library/Caches/llama.cpp'],
    ['win32', 'llama.cpp'],
  ] as const)("on %s are found in llama.cpp's %s", async (platform, folder) => {
    vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
    const path = await writeBareModel(at(`${folder}/a.gguf`));
    expect((await find()).models).toMatchObject([{ path, source: 'llama.cpp' }]);
  });

  it('are found below a ~ that no shell expanded, and on a drive that cannot resolve paths', async () => {
    vi.stubEnv('HF_HOME', '~/face');
    vi.mocked(realpath).mockRejectedValue(Object.assign(new Error('illegal operation'), { code: 'EISDIR' }));
    const path = await writeBareModel(at('face/hub/a.gguf'));
    expect(await find()).toMatchObject({ models: [{ path }], problems: [] });
  });

  it("keep the names of their parts, where those are links to Hugging Face's blobs, and each is read once", async () => {
    const hub = '.cache/huggingface/hub/models--owner--repo';
    const links = (await writeSplitModel(at('written/a'), 20)).map((part, index) => {
      renameSync(part, at(`${hub}/blobs/${index}`));
      const link = at(`${hub}/snapshots/aa/${basename(part)}`);
      symlinkSync(`../../blobs/${index}`, link);
      return link;
    });
    expect(await find()).toMatchObject({ models: [{ path: links[0] }], problems: [] });
    expect(vi.mocked(open).mock.calls.filter(([path]) => links.includes(path))).toHaveLength(20);
  });

  it('are looked for eight folders deep', async () => {
    const path = await writeBareModel(at('ours/1/2/3/4/5/6/7/8/a.gguf'));
    await writeBareModel(at('ours/1/2/3/4/5/6/7/8/9/b.gguf'));
    expect((await find()).models).toMatchObject([{ path }]);
  });

  it.each([
    [searchLimits.entries, []],
    [Infinity, [expect.stringMatching(/ours has more than 200,000 files and folders.* Name the folders that hold/)]],
  ])('are found in a folder of %d entries, and only a longer search is cut short', async (entries, messages) => {
    const path = await writeBareModel(at('ours/a.gguf'));
    vi.mocked(opendir).mockImplementationOnce(function* () {
      const file = (name: string) => ({ name, isSymbolicLink: () => false, isDirectory: () => false });
      yield file('a.gguf');
      for (let index = 1; index < entries; index++) yield file('.other');
    });
    const { models, problems } = await find();
    expect([models.map((model) => model.path), problems.map(({ message }) => message)]).toEqual([[path], messages]);
  });

  it('are judged by their headers, and by the projector beside them', async () => {
    const chat = { 'tokenizer.chat_template': field.string('{{ messages }}'), 'general.file_type': field.uint32(15) };
    await writeBareModel(at('ours/alpha.gguf'), chat);
    await writeBareModel(at('ours/mmproj-alpha-f16.gguf'), { 'general.architecture': field.string('clip') });
    await writeBareModel(at('ours/beta-Q8_0.gguf'), { 'novel.nextn_predict_layers': field.uint32(1) });
    await writeBareModel(at('ours/gamma.gguf'), { 'general.architecture': field.string('dflash') });
    const { models, problems } = await find();
    expect(models.map((model) => [model.quantisation, abilitiesOf(model)])).toEqual([
      ['Q4_K_M', ['chat', 'vision']],
      ['Q8_0', ['drafts for itself']],
      ['', ['drafter']],
    ]);
    expect(problems).toEqual([]);
  });

  it('are not a file of prediction heads alone', async () => {
    for (const predictionHead of ['alone', 'included'] as const) {
      await writeRandomModel(at(`ours/${predictionHead}.gguf`), { architecture: 'qwen35', predictionHead });
    }
    const { models } = await find();
    expect(Object.fromEntries(models.map(({ path, drafts }) => [basename(path), drafts]))).toEqual({
      'alone.gguf': 'only',
      'included.gguf': 'itself',
    });
  });

  it('see with a projector one folder up, and not with one that could be any of theirs', async () => {
    for (const path of ['one/Q8_0/a-Q8_0', 'two/b', 'two/c', 'three/Q8_0/d-Q8_0', 'three/other/e']) {
      await writeBareModel(at(`ours/${path}.gguf`));
      await writeBareModel(at(`ours/${path.split('/')[0]}/mmproj.gguf`), { 'general.type': field.string('mmproj') });
    }
    const seeing = (await find()).models.filter(({ canSee }) => canSee);
    expect(seeing.map(({ name }) => name)).toEqual(['a-Q8_0']);
  });

  it("are Ollama's with their projectors, and never its base weights under a fine-tune's name alone", async () => {
    const weights = async (name: string) => readFileSync(await writeBareModel(at(name), { name: field.string(name) }));
    const [base, other, seeing] = [await weights('base'), await weights('other'), await weights('seeing')];
    const store = join(home, '.ollama/models');
    writeOllamaModel(store, 'base:7b', { model: base, license: 'MIT' });
    const { adapter } = writeOllamaModel(store, 'a-tuned:latest', {
      model: base,
      adapter: 'tuning',
      system: 'Be terse.',
    });
    writeOllamaModel(store, 'orphan:latest', { model: other, adapter: 'tuning', template: '{{ .Prompt }}' });
    writeOllamaModel(store, 'seeing:1b', { model: seeing, projector: 'eyes' });

    const { models, problems } = await find();
    expect(models.map(({ name, canSee }) => [name, canSee])).toEqual([
      ['base of orphan:latest (without its adapter and template)', false],
      ['base:7b', false],
      ['seeing:1b', true],
    ]);
    expect(problems).toMatchObject([
      { name: 'a-tuned:latest', message: expect.stringContaining(`give ${adapter} as --lora`) },
    ]);
    expect(problems[0].message).toContain('is base:7b with its own adapter and system prompt');
  });

  it('that are still in pieces are named once, with the remedy', async () => {
    for (const name of ['a.gguf.part1of2', 'a.gguf.part2of2', 'b.gguf', 'b.gguf.part1of2'])
      await writeBareModel(at(`ours/${name}`));
    expect(await find()).toMatchObject({
      models: [{ name: 'b' }],
      problems: [{ message: expect.stringMatching(/a.gguf.part1of2 is one piece .* Join .*a.gguf.$/) }],
    });
  });

  it('that are damaged are named once each, and so is a folder that is gone', async () => {
    const cut = await writeBareModel(at('ours/cut.gguf'));
    writeFileSync(cut, readFileSync(cut).subarray(0, 10_000));
    rmSync((await writeSplitModel(at('ours/split')))[1]);
    const { problems } = await find([join(home, 'gone'), await writeBareModel(at('file.gguf'))]);
    expect(problems.map(({ message }) => message)).toEqual([
      expect.stringContaining('cut.gguf is cut off at 60%'),
      expect.stringContaining('split-00002-of-00003.gguf is missing'),
      expect.stringContaining('gone cannot be searched for models, as it does not exist'),
      expect.stringContaining('file.gguf cannot be searched for models, as it is not a folder'),
    ]);
  });
});
