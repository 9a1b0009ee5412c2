import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { installCuda } from '../../extension/models/cuda/install-cuda';
import { cudaBuilds, folderOfBuild } from '../../extension/platform/cuda-builds';
import { cli, cliPath } from '../support/cli';
import { buildFakeCuda } from '../support/fake-cuda';
import { writeRandomModel } from '../support/random-model';
import { scratchFolder } from '../support/scratch-folder';

const [cuda13, cuda12] = cudaBuilds;
let place: Awaited<ReturnType<typeof buildFakeCuda>>;
let folder: string;

async function listDevices() {
  const { stdout, stderr, status } = await cli(['devices']);
  expect(status).toBe(0);
  return { names: stdout.match(/^(CUDA\d|cpu)/gm), notes: stderr };
}

beforeAll(async () => {
  place = await buildFakeCuda();
});
beforeEach(() => {
  folder = scratchFolder();
  for (const name of ['XDG_DATA_HOME', 'XDG_RUNTIME_DIR', 'LD_LIBRARY_PATH']) vi.stubEnv(name, folder);
  place('driver', folder);
});
afterEach(() => vi.unstubAllEnvs());

describe.runIf(cuda13)('the choice of a backend', () => {
  it("offers CUDA to a machine that has only NVIDIA's driver", async () => {
    const { names, notes } = await listDevices();
    expect(names).toEqual(['cpu']);
    expect(notes).toMatch(/CUDA 13 is passed over\. Its libraries are not on this machine.*install-cuda/);
  });

  it('passes over one that lists a card and then aborts on it, and runs the model on the next', async () => {
    place('aborts', folderOfBuild(cuda13));
    place('works', folderOfBuild(cuda12));
    const { names, notes } = await listDevices();
    expect(names).toEqual(['CUDA0', 'CUDA1', 'cpu']);
    expect(notes).toMatch(/CUDA 13 is passed over\. .*failed on CUDA0 \(.*unsupported toolchain\)\. .*update NVIDIA's/);

    const model = join(folder, 'model.gguf');
    await writeRandomModel(model, { layers: 1 });
    const flags = ['--model', model, '--devices', 'cuda0, CUDA1', '--temperature', '0', '--max-tokens', '1', '--json'];
    expect(JSON.parse((await cli(['chat', 'hi', ...flags])).stdout)).toMatchObject({ generatedTokens: 1 });
  });

  it('keeps the cards that pass, if no backend does better', async () => {
    place('aborts', folderOfBuild(cuda13));
    expect(await listDevices()).toEqual({
      names: ['CUDA1', 'cpu'],
      notes: expect.stringMatching(/^CUDA 13 on CUDA0 is passed/),
    });
  });

  it('says why a library does not load, and offers the other version', async () => {
    mkdirSync(folderOfBuild(cuda13), { recursive: true });
    writeFileSync(join(folderOfBuild(cuda13), 'libggml-cuda.so'), 'cut short');
    const { names, notes } = await listDevices();
    expect(names).toEqual(['cpu']);
    expect(notes).toMatch(
      /CUDA 12 is passed over.*install-cuda.*\nCUDA 13 is passed over\. It does not start: .*short/,
    );
  });

  it('loads no library from the folder in which it is started', () => {
    const project = join(folder, 'project');
    mkdirSync(project);
    // The Vulkan backend would fail on this with "file too short".
    writeFileSync(join(project, 'libvulkan.so.1'), '');
    const report = execFileSync(process.execPath, [cliPath, 'report'], { cwd: project, encoding: 'utf8' });
    expect(report).toMatch(/Backends: .*CPU/);
    expect(report).not.toMatch(/too short/);
  });
});

describe.runIf(cuda13)('fetching CUDA', () => {
  /** A tarball with the backend and a wheel with a library, on a mirror on loopback. */
  async function serveBuild() {
    const source = join(folder, 'source');
    place('works', join(source, 'package/bins'));
    writeFileSync(join(source, 'package/libcudart.so.13'), 'runtime');
    const pack = (name: string, ...flags: string[]) => {
      execFileSync('cmake', ['-E', 'tar', flags[0], name, ...flags.slice(1), 'package'], { cwd: source });
      return readFileSync(join(source, name));
    };
    const tarball = pack('backend.tgz', 'cfz');
    const wheel = pack('runtime.whl', 'cf', '--format=zip');
    const hashOf = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex');
    const served = {
      '/npm/@maker/backend/-/backend-1.0.tgz': tarball,
      '/simple/runtime/': `<a href="../../other.whl#sha256=0">old</a><a href="../../runtime.whl#sha256=${hashOf(wheel)}">new</a>`,
      '/runtime.whl': wheel,
    };
    const server = createServer(({ url }, response) => response.writeHead(served[url] ? 200 : 404).end(served[url]));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    vi.stubEnv('npm_config_registry', `http://127.0.0.1:${server.address().port}/npm`);
    vi.stubEnv('PIP_INDEX_URL', `http://127.0.0.1:${server.address().port}/simple/`);
    const archives = [
      {
        client: 'npm',
        name: '@maker/backend',
        bytes: tarball.length,
        sha256: hashOf(tarball),
        files: ['libggml-cuda.so'],
      },
      { client: 'pip', name: 'runtime', bytes: wheel.length, sha256: hashOf(wheel), files: ['libcudart.so.13'] },
    ].map((archive) => ({ ...archive, version: '1.0' }));
    return { served, build: { ...cuda13, archives, unpackedBytes: 1000 } };
  }

  it("leaves only the pinned files, in place of an earlier release's, and the next engine uses them", async () => {
    const { build } = await serveBuild();
    mkdirSync(join(dirname(folderOfBuild(build)), 'cuda-13-v0.1.0'), { recursive: true });
    const installed = await installCuda(build);
    expect(readdirSync(installed).sort()).toEqual(['libcudart.so.13', 'libggml-cuda.so']);
    expect(readdirSync(dirname(installed))).toHaveLength(1);
    expect((await listDevices()).names).toEqual(['CUDA0', 'CUDA1', 'cpu']);
    expect(await cli(['install-cuda'])).toMatchObject({ status: 2, stderr: expect.stringMatching(/in use already/) });
  });

  it('installs nothing from an archive that is changed or gone, nor without room for it', async () => {
    const { served, build } = await serveBuild();
    await expect(installCuda({ ...build, unpackedBytes: 2 ** 60 })).rejects.toThrow(/CUDA 13 needs .*XDG_DATA_HOME/);
    served['/runtime.whl'][100] ^= 1;
    await expect(installCuda(build)).rejects.toThrow(/runtime-1\.0\.whl arrived damaged/);
    delete served['/runtime.whl'];
    await expect(installCuda(build)).rejects.toThrow(/CUDA 13 cannot be fetched: 127\.0\.0\.1:\d+ refused/);
    served['/simple/runtime/'] = '<html></html>';
    await expect(installCuda(build)).rejects.toThrow(
      /runtime 1\.0 cannot be fetched: .* does not list it.*PIP_INDEX_URL/,
    );
    vi.stubEnv('PIP_INDEX_URL', 'http://name:secret@127.0.0.1/simple');
    await expect(installCuda(build)).rejects.toThrow(/^(?!.*secret).*has a password in it/);
    expect((await listDevices()).names).toEqual(['cpu']);
  });

  it('is refused without a driver', async () => {
    rmSync(join(folder, 'libcuda.so.1'));
    // So that a real driver lists no card either.
    const { status, stderr } = await cli(['install-cuda'], { env: { CUDA_VISIBLE_DEVICES: '' } });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/No NVIDIA card.*install NVIDIA's driver/)]);
  });
});
