import { isInputError, messageOf } from '../../../errors/errors';
import { type Outcome, outcomeSchema } from '../../../protocol/all-reduce';
import type { Exports, PathTrial } from '../../addon';
import { stallTimeoutMs } from '../../scheduler/watchdog';
import { forget, remember, untilRestart } from '../backends/remembered';
import { hangOf, patienceMs, runTrial } from '../backends/trial';

/** Tries each path in a process of its own, which a bad driver may crash or hang, and remembers the outcome. */
export class PathTrials {
  private latest: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly distFolder: string,
    private readonly cacheFolder: string,
    private readonly librariesOf: (backendNames: string[]) => string[],
  ) {}

  /** One at a time, so that none is timed against another. */
  outcomeOf(trial: PathTrial): Promise<Outcome> {
    const outcome = this.latest.then(() => this.recallOrTry(trial));
    this.latest = outcome.catch(() => undefined);
    return outcome;
  }

  forgetAll(): Promise<void> {
    return forget(this.cacheFolder, 'all-reduce');
  }

  private recallOrTry({ devices, allReduce, allReduceBits }: PathTrial): Promise<Outcome> {
    const trial = { devices: devices.map((device) => ({ ...device, share: 1 })), allReduce, allReduceBits };
    const libraries = this.librariesOf(devices.map(({ ggmlName }) => ggmlName));
    const limitMs = Math.min(stallTimeoutMs, allReduce === 'host' ? patienceMs : 60_000);
    const memo = {
      kind: 'all-reduce',
      subject: trial,
      libraries: [...libraries, `${this.distFolder}/native/shardscope.node`],
      schema: outcomeSchema,
      lifeMsOf(outcome: Outcome): number {
        if (!('refusal' in outcome)) return untilRestart();
        // The cards may merely have been full. But no load should have to wait for the same hang again.
        if (allReduce === 'host') return outcome.refusal === hangOf(limitMs) ? 3_600_000 : 0;
        return outcome.isFault ? untilRestart() : 3_600_000;
      },
    };
    return remember(this.cacheFolder, memo, async () => {
      // The host's trial has the time to compile the kernels, so that another path that is slow has hung.
      if (allReduce !== 'host') await this.recallOrTry({ ...trial, allReduce: 'host' });
      const { news, ending, hasHung } = await runTrial(this.distFolder, { kind: 'path', libraries, trial }, limitMs);
      const [first] = news;
      if (first?.kind === 'outcome') return first.outcome;
      if (first?.kind === 'refused') return { refusal: `its backend did not start (${first.failure})` };
      return { refusal: hasHung ? ending : `its trial ended early (${ending})`, isFault: true };
    });
  }
}

/** The trial itself. The engine runs it only for workers, which serve no other process meanwhile. */
export function tryPathHere(addon: Pick<Exports, 'tryAllReduce'>, trial: PathTrial): Promise<Outcome> {
  return addon
    .tryAllReduce(trial)
    .catch((error: unknown) => ({ refusal: messageOf(error), ...(!isInputError(error) && { isFault: true }) }));
}
