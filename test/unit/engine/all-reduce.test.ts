import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { withoutPrivateFacts } from '../../../extension/check/report';
import { rememberCheck } from '../../../extension/engine/devices/all-reduce/checks';
import { chooseAllReduce } from '../../../extension/engine/devices/all-reduce/choose';
import { scratchFolder } from '../../support/scratch-folder';

const named = (...names: string[]) =>
  names.map((name) => ({ name, backend: name.replace(/\d+$/, ''), ggmlName: name, share: 1, threads: 1 }));
const times = (microseconds: number, promptMicroseconds = 1000) => ({ microseconds, promptMicroseconds });
const usual = { host: times(50), copies: times(30), backend: times(10) };

/** Three cards, on which a path that has no outcome here takes 5 µs. */
const machineWith = (outcomes, slots = [1, 2, 3]) => ({
  devices: () => slots.map((slot, index) => ({ name: `CUDA${index}`, description: 'A card', slot: `${slot}` })),
  tryPath: vi.fn(({ allReduce }) => Promise.resolve(outcomes[allReduce] ?? times(5))),
});

async function chosenOn(machine, config = {}, devices = named('CUDA0', 'CUDA1')) {
  return (await chooseAllReduce({ model: '', ...config }, { mode: 'tensor', devices, allReduceBits: 32 }, machine))
    .chosen;
}

beforeEach(() => vi.stubEnv('XDG_DATA_HOME', scratchFolder()));
afterEach(() => vi.unstubAllEnvs());

describe('the choice of an all-reduce', () => {
  it("is the fastest that passes, by a turn's tokens and prompts", async () => {
    expect(await chosenOn(machineWith(usual))).toBe('backend');
    expect(await chosenOn(machineWith({ ...usual, backend: { refusal: 'it hung', isFault: true } }))).toBe('copies');
    expect(await chosenOn(machineWith({ ...usual, backend: times(29, 2000) }))).toBe('copies');
  });

  it('takes our kernels only on cards that have passed a check together', async () => {
    const machine = machineWith(usual);
    await chosenOn(machine);
    expect(machine.tryPath.mock.calls.map(([{ allReduce }]) => allReduce)).toEqual(['host', 'copies', 'backend']);

    await rememberCheck(named('CUDA0', 'CUDA1'), machine, { passed: ['cuda-pinned-replay'], failed: ['backend'] });
    expect(await chosenOn(machine)).toBe('cuda-pinned-replay');
    expect(await chosenOn(machine, { cudaFastPaths: 'off' })).toBe('copies');
    expect(await chosenOn(machine, { allReduce: 'host' })).toBe('host');
    expect(await chosenOn(machine, {}, named('CUDA0', 'CUDA2'))).toBe('backend');
    expect(await chosenOn(machineWith(usual, [1, 4]))).toBe('backend');
  });

  it('takes our kernels without a check if they are forced, as far as they pass their trial', async () => {
    const refused = { refusal: 'no' };
    expect(await chosenOn(machineWith(usual), { cudaFastPaths: 'on' })).toBe('cuda-peer-replay');
    expect(await chosenOn(machineWith(usual), { cudaFastPaths: 'host' })).toBe('cuda-pinned-replay');
    expect(await chosenOn(machineWith({ 'cuda-peer-replay': refused }), { cudaFastPaths: 'on' })).toBe('cuda-peer');
    const withoutKernels = machineWith({ ...usual, 'cuda-pinned-replay': refused, 'cuda-pinned': refused });
    expect(await chosenOn(withoutKernels, { cudaFastPaths: 'host' })).toBe('backend');
  });
});

it("a check's report names no model, folder or worker", () => {
  const worker = 'rpc:build-box.corp:50052';
  const reason = `/srv/acme/plans-7b.gguf failed on ${worker}; build-box.corp wrote /var/acme/engine.log`;
  const report = {
    devices: [{ name: worker, kind: 'remote', description: 'build-box.corp:50052' }],
    runs: [{ name: `${worker} alone`, outcome: 'failed', reason }],
  };
  const shared = withoutPrivateFacts(report, '/srv/acme/plans-7b.gguf');
  expect(shared.runs[0].reason).toBe('the model failed on rpc:worker1; a worker wrote …/engine.log');
  expect(JSON.stringify(shared)).not.toMatch(/acme|plans|build-box/);
});
