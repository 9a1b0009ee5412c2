import { afterAll, expect, it, vi } from 'vitest';
import { TestEngine } from '../support/engine';
import { writeRandomModel } from '../support/random-model';

const engine = new TestEngine();
afterAll(() => engine.close());

// A path's trial compares the devices' bits, at a size that travels in 16.
it("three Vulkan devices get the same bits from the backend's all-reduce, even in 16 bits", async () => {
  vi.stubEnv('GGML_VK_VISIBLE_DEVICES', '0,0,0');
  const model = `${engine.folder}/model.gguf`;
  await writeRandomModel(model, { layers: 1 });
  const devices = ['Vulkan0', 'Vulkan1', 'Vulkan2'];
  const config = { model, devices, mode: 'tensor', context: 256, allReduce: 'backend', allReduceBits: 16 } as const;
  expect(await engine.call('verify', { config })).toMatchObject({ ok: true });
});
