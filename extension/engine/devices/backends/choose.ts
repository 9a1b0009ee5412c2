import type { PassedOver } from '../../../protocol/engine-api';
import type { Candidate } from './candidates';
import type { BackendVerdict } from './trial';

export interface Choice {
  /** Each with those of its devices that passed. */
  chosen: (Candidate & { devices: string[] })[];
  passedOver: PassedOver[];
}

/** Of each family, the first backend on which every device passes, or else the one on which most do. */
export async function chooseBackends(
  candidates: Candidate[],
  trial: (candidate: Candidate) => Promise<BackendVerdict>,
): Promise<Choice> {
  const families = [...new Set(candidates.map(({ family }) => family))];
  const choices = await Promise.all(
    families.map((family) =>
      chooseAmong(
        candidates.filter((candidate) => candidate.family === family),
        trial,
      ),
    ),
  );
  return { chosen: choices.flatMap((one) => one.chosen), passedOver: choices.flatMap((one) => one.passedOver) };
}

async function chooseAmong(family: Candidate[], trial: (one: Candidate) => Promise<BackendVerdict>): Promise<Choice> {
  const tried: (Candidate & { devices: string[]; verdict: BackendVerdict })[] = [];
  for (const candidate of family) {
    const verdict = await trial(candidate);
    const devices = verdict.devices.flatMap(({ name, failure }) => (failure === undefined ? name : []));
    // BLAS holds no model. It only assists the CPU.
    const isOfUse = devices.length > 0 || (candidate.family === 'BLAS' && verdict.failure === undefined);
    if (isOfUse && devices.length === verdict.devices.length) {
      return { chosen: [{ ...candidate, devices }], passedOver: tried.map((one) => passOver(one, one.verdict)) };
    }
    tried.push({ ...candidate, devices, verdict });
  }
  const [best] = tried.filter(({ devices }) => devices.length > 0).sort((a, b) => b.devices.length - a.devices.length);
  const passedOver = tried.map((one) => {
    const failed = one.verdict.devices.flatMap(({ name }) => (one.devices.includes(name) ? [] : name));
    return passOver(one === best ? { ...one, name: `${one.name} on ${failed.join(', ')}` } : one, one.verdict);
  });
  return { chosen: best ? [best] : [], passedOver };
}

const passOver = (candidate: Candidate, verdict: BackendVerdict): PassedOver => ({
  name: candidate.name,
  family: candidate.family,
  reason: explain(candidate, verdict),
});

function explain({ family }: Candidate, { failure, devices }: BackendVerdict): string {
  const driver = family === 'CUDA' ? "NVIDIA's driver" : `your card's ${family} driver`;
  const missing = /([^\s:/]+): cannot open shared object file/.exec(failure ?? '')?.[1];
  if (missing && /^libcu(dart|blas)/.test(missing)) return `It needs ${missing}, which is part of the CUDA toolkit.`;
  if (missing) return `It needs ${missing}. If you have a graphics card, install ${driver}.`;
  if (failure) return `It does not start: ${clause(failure)}. Update ${driver}.`;
  if (devices.length === 0) return `It finds no graphics card. If you have one, install ${driver}.`;
  const failures = devices.flatMap(({ name, failure }) => (failure ? `${name} (${clause(failure)})` : []));
  return `A trial computation failed on ${failures.join(', ')}. Free the card's memory, or update ${driver}.`;
}

/** Without the name of the function or file that logged it, nor the library's path, which the loader gives twice. */
const clause = (text: string): string => text.replace(/^(failed to load .+?\.(so|dll): )?(\S+[_/]\S+: )?|\.$/g, '');
