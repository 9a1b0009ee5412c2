import type { Generation, Params, Results } from '../protocol/engine-api';
import type { Job } from './job';
import type { LoadedModel } from './loaded-model';
import { tokenizePrompt } from './prompt';
import { TextBatcher } from './text-batcher';
import { TextStream } from './text-stream';

/** Continues a prompt, and reports the text as it is written. */
export function generate(model: LoadedModel, request: Params<'generate'>, job: Job): Promise<Generation> {
  const { temperature, seed, maxTokens = Infinity, stop = [] } = request;
  const context = model.contextSize(request.role);
  const { tokens: prompt, start, omittedMessages } = tokenizePrompt(model, request.prompt, { context, maxTokens });
  const room = context - prompt.length;

  return model
    .sequence(request.role)
    .continue(prompt, { temperature, seed, start }, job, async ({ reusedTokens, tokens }) => {
      const batcher = new TextBatcher((text) => job.report({ kind: 'text', text }));
      const stream = new TextStream(stop, (text) => batcher.add(text));
      const times: number[] = [];
      const startTime = performance.now();
      let generatedTokens = 0;
      let repeatedBytes = start?.length ?? 0;

      const finishAfter = (token: number): Generation['finish'] | undefined => {
        const piece = model.native.piece(token, false);
        // A control token has no text. After a separator or padding, a fill-in goes on with another file.
        const endsFillIn = request.prompt.kind === 'parts' && piece.length === 0;
        if (endsFillIn || model.native.isEnd(token)) return 'stop';
        generatedTokens++;
        stream.write(piece.subarray(repeatedBytes));
        repeatedBytes = Math.max(0, repeatedBytes - piece.length);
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
        reasoning: '',
        toolCalls: [],
        draftedTokens: 0,
        acceptedTokens: 0,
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

export async function warm(model: LoadedModel, request: Params<'warm'>, job: Job): Promise<Results['warm']> {
  const { tokens } = tokenizePrompt(model, request.prompt, { context: model.contextSize(request.role), maxTokens: 1 });
  const startTime = performance.now();
  const reusedTokens = await model.sequence(request.role).read(tokens, job);
  return {
    promptTokens: tokens.length,
    reusedTokens,
    promptTokensPerSecond: perSecond(tokens.length - reusedTokens, performance.now() - startTime),
  };
}

const perSecond = (count: number, milliseconds: number): number =>
  milliseconds > 0 ? (1000 * count) / milliseconds : 0;
