import { type FileHandle, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { InputError, messageOf } from '../../errors/errors';
import type { Params, Results } from '../../protocol/engine-api';
import { usualPrefillStep } from '../placement/native-options';
import type { LoadedModel } from '../pool/loaded-model';
import type { Job } from '../rpc/job';

/** Runs tokens through a fresh context, and writes the logits of each to a file. */
export async function writeLogits(model: LoadedModel, request: Params<'logits'>, job: Job): Promise<Results['logits']> {
  const { vocabulary } = model.facts;
  checkTokens(model, request);
  // The model's batch was fitted to the largest buffer for one row of logits, not for a row per token.
  const rowsThatFit = Math.floor((model.options.maxBuffer ?? Infinity) / (vocabulary * Float32Array.BYTES_PER_ELEMENT));
  const batch = Math.min(model.facts.batch, usualPrefillStep, request.tokens.length, Math.max(1, rowsThatFit));
  const steps = cutIntoSteps(request.tokens, request.step, batch);
  const context = await model.steps.run(() => model.openContext({ outputs: batch }));
  const refuse = (error: unknown): never => {
    throw new InputError({ code: 'logitsNotSaved', path: dirname(request.out), cause: messageOf(error) });
  };
  let file: FileHandle | undefined;
  try {
    file = await open(request.out, 'w').catch(refuse);
    for (const tokens of steps) {
      job.signal.throwIfAborted();
      await file.writeFile(await model.steps.run(() => context.logits(tokens))).catch(refuse);
    }
  } finally {
    context.dispose();
    await file?.close();
  }
  return { rows: request.tokens.length, vocabulary };
}

function checkTokens({ facts }: LoadedModel, { tokens, step }: Params<'logits'>): void {
  const unknown = tokens.find((token) => token < 0 || token >= facts.vocabulary);
  if (unknown !== undefined) {
    throw new InputError({ code: 'unknownToken', token: unknown, vocabulary: facts.vocabulary });
  }
  if (tokens.length > facts.context) {
    throw new InputError({ code: 'tokensBeyondContext', amount: tokens.length, limit: facts.context });
  }
  if (step > tokens.length) {
    throw new InputError({ code: 'tooManySingleSteps', amount: step, limit: tokens.length });
  }
}

/** Batches, and then each of the last `singles` tokens alone. */
function cutIntoSteps(tokens: number[], singles: number, batch: number): number[][] {
  const batched = tokens.length - singles;
  const steps: number[][] = [];
  for (let start = 0; start < batched; start += batch)
    steps.push(tokens.slice(start, Math.min(start + batch, batched)));
  return [...steps, ...tokens.slice(batched).map((token) => [token])];
}
