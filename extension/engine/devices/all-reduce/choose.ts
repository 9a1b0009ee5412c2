import { InputError } from '../../../errors/errors';
import {
  type AllReduceChoice,
  type Candidate,
  cudaPaths,
  generalPaths,
  hasPassed,
  noSums,
  type Path,
  type SumTimes,
} from '../../../protocol/all-reduce';
import type { EngineConfig } from '../../../protocol/options/engine-config';
import { typicalTurn } from '../../../protocol/placement';
import type { Addon, NativeStage } from '../../addon';
import { recallCheck } from './checks';

type Machine = Pick<Addon, 'devices' | 'tryPath'>;
type Trial = (name: Path) => Promise<Candidate>;

const turnCost = ({ microseconds, promptMicroseconds }: SumTimes): number =>
  typicalTurn.generateTokens * microseconds + (typicalTurn.promptTokens / 512) * promptMicroseconds;

/** The path that the configuration forces, or else the fastest that passes its trial on these devices. */
export async function chooseAllReduce(
  { allReduce = 'auto', cudaFastPaths = 'auto' }: EngineConfig,
  stage: NativeStage,
  machine: Machine,
): Promise<AllReduceChoice> {
  const { devices } = stage;
  if (devices.length < 2) return noSums;
  const trial = trialOn(stage, machine);
  const areCuda = devices.every((device) => device.backend === 'CUDA');

  const forced = { on: [...cudaPaths.peer, ...cudaPaths.pinned], host: cudaPaths.pinned, auto: [], off: [] };
  const candidates = await untilOnePasses(areCuda ? forced[cudaFastPaths] : [], trial);
  const passed = candidates.find(hasPassed);
  if (passed) return { chosen: passed.name, candidates };

  if (allReduce !== 'auto' && allReduce !== 'host') candidates.push(await insistOn(allReduce, trial));
  if (allReduce !== 'auto') return { chosen: allReduce, candidates };

  // CPU shards sum in place in the host's memory, and all that workers exchange passes through the host anyway.
  const areCpus = devices.every(({ backend }) => backend === 'CPU');
  if (areCpus || devices.some(({ backend }) => backend === 'RPC')) return { chosen: 'host', candidates };

  candidates.push(...(await tryAll(stage, machine, areCuda && cudaFastPaths === 'auto')));
  const [fastest] = candidates.filter(hasPassed).sort((a, b) => turnCost(a) - turnCost(b));
  return { chosen: fastest?.name ?? 'host', candidates };
}

/** Adds the general paths that choosing had no need to try. */
export async function withAllCandidates(
  { chosen, candidates }: AllReduceChoice,
  stage: NativeStage,
  machine: Machine,
): Promise<AllReduceChoice> {
  const untried = chosen ? generalPaths.filter((path) => !candidates.some(({ name }) => name === path)) : [];
  const all = [...candidates];
  for (const name of untried) all.push(await trialOn(stage, machine)(name));
  return { chosen, candidates: all };
}

const trialOn =
  ({ devices, allReduceBits }: NativeStage, machine: Machine): Trial =>
  async (name) => ({ name, ...(await machine.tryPath({ devices, allReduce: name, allReduceBits })) });

async function insistOn(name: Path, trial: Trial): Promise<Candidate> {
  const candidate = await trial(name);
  if (hasPassed(candidate)) return candidate;
  throw new InputError({ code: 'allReduceRefused', name, refusal: candidate.refusal });
}

async function untilOnePasses(names: readonly Path[], trial: Trial): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const name of names) {
    if (!candidates.some(hasPassed)) candidates.push(await trial(name));
  }
  return candidates;
}

/** One after another, since they are timed. */
async function tryAll(stage: NativeStage, machine: Machine, mayUseKernels: boolean): Promise<Candidate[]> {
  const trial = trialOn(stage, machine);
  const host = await trial('host');
  // Then the cards are most likely full, and the others would be condemned for that.
  if (!hasPassed(host)) return [host];

  const { passed, failed } = await recallCheck(stage.devices, machine);
  const candidates: Candidate[] = [host];
  for (const name of ['copies', 'backend'] as const) {
    const refusal = 'it failed the last check of these cards';
    candidates.push(failed.includes(name) ? { name, refusal, isFault: true } : await trial(name));
  }
  for (const names of mayUseKernels ? Object.values(cudaPaths) : []) {
    const vouched = names.filter((name) => passed.includes(name));
    const unchecked = { name: names[0], refusal: 'it has not passed a check of these cards' };
    candidates.push(...(vouched.length > 0 ? await untilOnePasses(vouched, trial) : [unchecked]));
  }
  return candidates;
}
