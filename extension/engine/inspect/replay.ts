// Measures a step that has run by running it again in a context of its own, so the conversation's cache is only read.

import { InputError } from '../../errors/errors';
import type { Params } from '../../protocol/engine-api';
import type { Profile, Values } from '../../protocol/measurements';
import type { NativeContext, NativeValues } from '../addon';
import type { LoadedModel } from '../pool/loaded-model';
import type { Job } from '../rpc/job';
import type { Step } from '../scheduler/stepper';

export async function profile(model: LoadedModel, request: Params<'profile'>, job: Job): Promise<Profile> {
  const spans = await replay(model, request, job, (context, step) => context.profile(step.tokens, step.outputs));
  return { duration: spans.reduce((end, { start, duration }) => Math.max(end, start + duration), 0), spans };
}

export async function readValues(model: LoadedModel, request: Params<'values'>, job: Job): Promise<Values> {
  const readings = await replay(model, request, job, (context, step) =>
    context.values(step.tokens, step.outputs, request.node),
  );
  return readings.map(toValues);
}

async function replay<Result>(
  model: LoadedModel,
  { role, phase }: Params<'profile'>,
  job: Job,
  measure: (context: NativeContext, step: Step) => Promise<Result>,
): Promise<Result> {
  const opened: NativeContext[] = [];
  const open = async (tokens: number): Promise<NativeContext> =>
    (opened[0] = await model.steps.run(() => model.openTwinOf(role, tokens)));
  try {
    const step = await model.sequence(role).fork(open, phase, job);
    const [context] = opened;
    if (!step || !context) throw new InputError({ code: 'noSuchStep' });
    return await model.steps.run(() => measure(context, step));
  } finally {
    opened[0]?.dispose();
  }
}

function toValues({ min, max, sum, sample, ...counts }: NativeValues): Values[number] {
  const finite = counts.elements - counts.nans - counts.infinities;
  return {
    ...counts,
    range: finite > 0 ? { min, max, mean: sum / finite } : null,
    sample: sample.map((value) =>
      Number.isFinite(value) ? value : (String(value) as 'NaN' | 'Infinity' | '-Infinity'),
    ),
  };
}
