import { InputError } from '../protocol/errors';
import { formatAddress, isRemoteDevice, workerLogMark, workerOf, type WorkerAddress } from '../protocol/worker-address';
import { findWorkerFault } from '../system/worker-probe';
import type { Addon, Device, NativeWorker } from './addon';
import { unlessStalled } from './watchdog';

interface Link {
  users: number;
  worker: Promise<NativeWorker>;
  /** Shared while it is under way, since each call to a stalled worker would take up a thread. */
  listing?: Promise<Device[]>;
}

interface Reach {
  /** Its devices include those of the workers. */
  addon: Promise<Addon>;
  /** Call it whether or not they answered, as often as you like. */
  release: () => void;
}

/** Keeps a connection to each worker for as long as something uses it, since a worker serves one engine at a time. */
export class Workers {
  private readonly links = new Map<string, Link>();
  private readonly logged = new Set<string>();

  /** `addon` has only this machine's devices. */
  constructor(readonly addon: Addon) {}

  /** Connects to the workers among these devices, and to no others. */
  reach(names: string[] = []): Reach {
    const addresses = names.filter(isRemoteDevice).map(workerOf);
    const distinct = new Map(addresses.map((address) => [formatAddress(address), address]));
    const links = [...distinct].map(([key, address]) => [key, this.hold(key, address)] as const);
    const remote = Promise.all(
      links.map(([key, link]) => (link.listing ??= devicesOf(key, link.worker).finally(() => delete link.listing))),
    );
    return {
      addon: remote.then((devices) => withRemote(this.addon, devices.flat())),
      release: () => links.splice(0).forEach(([key, link]) => this.letGo(key, link)),
    };
  }

  async using<Result>(names: string[] | undefined, work: (addon: Addon) => Result | Promise<Result>): Promise<Result> {
    const { addon, release } = this.reach(names);
    return addon.then(work).finally(release);
  }

  private hold(key: string, address: WorkerAddress): Link {
    const link = this.links.get(key) ?? { users: 0, worker: this.connect(address) };
    this.links.set(key, link);
    link.users++;
    return link;
  }

  private letGo(key: string, link: Link): void {
    if (--link.users > 0) return;
    this.links.delete(key);
    link.worker.then(
      (worker) => worker.dispose(),
      () => undefined,
    );
  }

  private async connect(address: WorkerAddress): Promise<NativeWorker> {
    const fault = await findWorkerFault(address);
    if (fault) throw new InputError(fault);
    const key = formatAddress(address);
    if (!this.logged.has(key)) console.error(`${workerLogMark}rpc:${key}`);
    this.logged.add(key);
    const worker = new this.addon.Worker();
    await unlessStalled(worker.connect(key), [`rpc:${key}`]);
    return worker;
  }
}

function withRemote(addon: Addon, remote: Device[]): Addon {
  if (remote.length === 0) return addon;
  const names = remote.map(({ name }) => name);
  return {
    ...addon,
    devices: () => [...addon.devices(), ...remote],
    // Even a dry run asks a worker how large its tensors are.
    plan: (options, batch) => unlessStalled(addon.plan(options, batch), names),
    planText: (options) => unlessStalled(addon.planText(options), names),
  };
}

async function devicesOf(address: string, worker: Promise<NativeWorker>): Promise<Device[]> {
  const devices = await unlessStalled((await worker).devices(), [`rpc:${address}`]);
  return devices.map((device, index) => ({
    ...device,
    name: `rpc:${address}${devices.length > 1 ? `/${index}` : ''}`,
    backendName: device.name,
    description: `Served by ${address}`,
    kind: 'remote',
  }));
}
