import { EngineStoppedError } from '../../errors/errors';

/** How long a device may keep a step waiting. Compiling a GPU's kernels can take minutes. */
export const stallTimeoutMs = Number(process.env.SHARDSCOPE_STALL_TIMEOUT_MS) || 300_000;

/** The shard backend watches its own devices and can name the one that is late, so it gets to speak first. */
const patienceMs = stallTimeoutMs + 5000;

/** Time is counted in checks and not by the clock, which runs on while the machine sleeps. */
const checks = 10;

/** Fails the request, and with it the engine, if native work on these devices neither ends nor makes `progress`. */
export async function unlessStalled<Result>(
  work: Result | Promise<Result>,
  devices: string[],
  progress: () => number = () => 0,
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const stall = new Promise<never>((_, reject) => {
    let [seen, idleChecks] = [progress(), 0];
    timer = setInterval(() => {
      idleChecks = progress() === seen ? idleChecks + 1 : 0;
      seen = progress();
      if (idleChecks < checks) return;
      reject(new EngineStoppedError({ code: 'devicesStalled', devices }));
    }, patienceMs / checks);
  });
  return Promise.race([work, stall]).finally(() => clearInterval(timer));
}
