import type { Generation, Params } from '../protocol/engine-api';
import type { Job } from './job';
import type { LoadedModel } from './loaded-model';
import { tokenizePrompt } from './prompt';
import { TextBatcher } from './text-batcher';
import { TextStream } from './text-stream';

/** Continues a prompt, and reports the text as it is written. */
export function generate(model: LoadedModel, request: Params<'generate'>, job: Job): Promise<Generation> {
  const { temperature, seed, maxTokens = Infinity, stop = [] } = request;
  const { tokens: prompt, omittedMessages } = tokenizePrompt(model, request.prompt, maxTokens);
  const room = model.facts.context - prompt.length;

  return model.sequence(request.role).continue(prompt, { temperature, seed }, job, async ({ reusedTokens, tokens }) => {
    const batcher = new TextBatcher((text) => job.report({ kind: 'text', text }));
    const stream = new TextStream(stop, (text) => batcher.add(text));
    const times: number[] = [];
    const startTime = performance.now();
    let generatedTokens = 0;

    const finishAfter = (token: number): Generation['finish'] | undefined => {
      if (model.native.isEnd(token)) return 'stop';
      generatedTokens++;
      stream.write(model.native.piece(token, false));
      if (stream.hasStopped) return 'stop';
      if (generatedTokens >= maxTokens) return 'length';
      return generatedTokens >= room ? 'context' : undefined;
    };
    let finish: Generation['finish'] | undefined;
    let text: string;
    try {
      for await (const token of tokens) {
        times.push(performance.now());
        finish = finishAfter(token);
        if (finish) break;
      }
      text = stream.end();
    } finally {
      batcher.end();
    }

    const [firstTime = startTime] = times;
    return {
      text,
      finish: finish ?? 'cancelled',
      promptTokens: prompt.length,
      reusedTokens,
      generatedTokens,
      omittedMessages,
      promptTokensPerSecond: perSecond(prompt.length - reusedTokens, firstTime - startTime),
      generatedTokensPerSecond: perSecond(times.length - 1, (times.at(-1) ?? firstTime) - firstTime),
    };
  });
}

const perSecond = (count: number, milliseconds: number): number =>
  milliseconds > 0 ? (1000 * count) / milliseconds : 0;
