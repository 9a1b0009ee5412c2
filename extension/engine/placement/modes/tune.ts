import { type ErrorData } from '../../../errors/catalogue';
import { dataOf, InputError, isInputError, messageOf } from '../../../errors/errors';
import {
  type Arrangement,
  describeArrangement,
  type Measured,
  type Params,
  type Results,
} from '../../../protocol/engine-api';
import type { Addon } from '../../addon';
import { bench } from '../../inspect/bench';
import type { Claims, Use } from '../../pool/claims';
import type { Job } from '../../rpc/job';
import { arrangements } from './arrangements';
import { rememberTuning, tuningsFolder } from './tunings';

/** Runs differ by about this much, so a less simple arrangement must win by more. */
const margin = 1.03;

/** Loads the model in each arrangement in turn, and remembers the one that reads and answers a prompt soonest. */
export function tune(
  request: Params<'tune'>,
  { addon, claims, job }: { addon: Addon; claims: Claims; job: Job },
): Promise<Results['tune']> {
  const candidates = arrangements(request.config.devices, addon);
  if (request.config.devices && candidates.length === 1) {
    throw new InputError({ code: 'nothingToTune' });
  }
  return claims.alone(job, async (use) => {
    const results: Measured[] = [];
    for (const arrangement of candidates) {
      job.report({ kind: 'measuring', arrangement, done: results.length, total: candidates.length });
      results.push({ ...arrangement, ...(await measure(request, arrangement, use, job)) });
    }

    const fastest = pickFastest(results);
    const refusal = results.at(-1)?.refusal ?? { code: 'nothingToTune' };
    if (!fastest) throw new InputError({ code: 'prefixed', prefix: 'No mode can run this model.', error: refusal });
    const winner = { mode: fastest.mode, devices: fastest.devices };
    await rememberTuning(request.config, addon, winner).catch((error: unknown) => {
      throw new InputError(notSaved({ results, winner }, error));
    });
    return { results, winner };
  });
}

function notSaved({ results, winner }: Results['tune'], error: unknown): ErrorData {
  const figures = results.map(({ speed, ...arrangement }) => {
    const outcome = speed
      ? `reads ${speed.promptTokensPerSecond.toFixed(1)} and writes ${speed.generatedTokensPerSecond.toFixed(1)} tokens/s`
      : 'cannot run';
    return `${describeArrangement(arrangement)} ${outcome}`;
  });
  return {
    code: 'tuningNotSaved',
    winner: describeArrangement(winner),
    figures,
    folder: tuningsFolder(),
    cause: messageOf(error),
  };
}

/** The results come simplest first. */
export function pickFastest(results: Measured[]): Measured | undefined {
  const seconds = ({ speed }: Measured): number => speed?.seconds ?? Infinity;
  const least = Math.min(...results.map(seconds));
  return results.find((result) => result.speed && seconds(result) <= least * margin);
}

async function measure(
  request: Params<'tune'>,
  arrangement: Arrangement,
  use: Use,
  job: Job,
): Promise<Pick<Measured, 'speed' | 'refusal'>> {
  const config = { ...request.config, ...arrangement, split: undefined, memory: undefined };
  try {
    return await use({ config, role: 'chat' }, { ...job, report: () => undefined }, async (model) => {
      const promptTokens = Math.min(request.promptTokens, model.facts.context);
      const generateTokens = Math.min(request.generateTokens, model.facts.context);
      const test = { promptTokens, generateTokens, repetitions: request.repetitions };
      const { promptTokensPerSecond, generatedTokensPerSecond } = await bench(model, test, job);
      const seconds = promptTokens / promptTokensPerSecond + generateTokens / generatedTokensPerSecond;
      return { speed: { promptTokensPerSecond, generatedTokensPerSecond, seconds } };
    });
  } catch (error) {
    if (isInputError(error)) return { refusal: dataOf(error) };
    throw error;
  }
}
