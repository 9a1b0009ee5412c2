import { appendFile, writeFile } from 'node:fs/promises';
import type { Generation, Params, Results } from '../../protocol/engine-api';
import type { NativeModel } from '../addon';
import { reasoningTags } from '../output/reasoning-tags';
import { Reply } from '../output/reply';
import { TextBatcher } from '../output/text-batcher';
import { TextStream } from '../output/text-stream';
import type { LoadedModel } from '../pool/loaded-model';
import { withTokenizedPrompt } from '../prompt/tokenize';
import type { TokenizedPrompt } from '../prompt/tokenized-prompt';
import type { Job } from '../rpc/job';
import { DraftPacer } from './draft-pacer';
import { withDefaults } from './sampling';
import type { Continuation } from './sequence';

/** Continues a prompt, and reports the text as it is written. */
export function generate(model: LoadedModel, request: Params<'generate'>, job: Job): Promise<Generation> {
  const { role, maxTokens = Infinity, separateReasoning = false } = request;
  const limits = { context: model.contextSize(role), maxTokens, separateReasoning, signal: job.signal };
  return withTokenizedPrompt(model, request.prompt, limits, (prompt) => continuePrompt(model, prompt, request, job));
}

async function continuePrompt(
  model: LoadedModel,
  prompt: TokenizedPrompt,
  request: Params<'generate'>,
  job: Job,
): Promise<Generation> {
  const { role, seed, maxTokens = Infinity, separateReasoning = false, logitsOut } = request;
  const { context, sampling } = model.infoFor(role);
  const { chat, omittedMessages } = prompt;
  const opening = { start: Buffer.of(), tokens: [], avoid: [], isOptional: false, ...prompt.opening };
  const tokensLeft = context - prompt.tokens.length;
  const pacer = new DraftPacer(model.facts.longestDraft);
  if (logitsOut) await writeFile(logitsOut, '');

  const write = async ({ reusedTokens, tokens }: Continuation): Promise<Generation> => {
    const reply = new Reply(chat?.needsParsing ? chat.native : undefined, separateReasoning, (news) =>
      job.report(news),
    );
    const batcher = new TextBatcher((text) => reply.write(text));
    const stream = new TextStream([...(request.stop ?? []), ...(chat?.stops ?? [])], (text) => batcher.add(text));
    const times: number[] = [];
    const startTime = performance.now();
    let generatedTokens = 0;
    let repeatedBytes = opening.start.length;

    const finishAfter = (token: number): Generation['finish'] | undefined => {
      const piece = pieceOf(model.native, token, prompt);
      // A control token has no text. After a separator or padding, a fill-in goes on with another file.
      const endsFillIn = !chat && piece.length === 0;
      if (endsFillIn || model.native.isEnd(token)) return 'stop';
      generatedTokens++;
      stream.write(piece.subarray(repeatedBytes));
      repeatedBytes = Math.max(0, repeatedBytes - piece.length);
      if (stream.hasStopped) return 'stop';
      if (generatedTokens >= maxTokens) return 'length';
      return generatedTokens >= tokensLeft ? 'context' : undefined;
    };
    let finish: Generation['finish'] | undefined;
    try {
      for await (const token of tokens) {
        times.push(performance.now());
        finish = finishAfter(token);
        if (finish) break;
      }
      stream.end();
    } finally {
      batcher.end();
    }

    const [firstTime = startTime] = times;
    return {
      ...reply.end(finish === 'stop'),
      finish: finish ?? 'cancelled',
      promptTokens: prompt.tokens.length,
      reusedTokens,
      generatedTokens,
      draftedTokens: pacer.draftedTokens,
      acceptedTokens: pacer.acceptedTokens,
      omittedMessages,
      promptTokensPerSecond: perSecond(prompt.tokens.length - reusedTokens, firstTime - startTime),
      generatedTokensPerSecond: perSecond(times.length - 1, (times.at(-1) ?? firstTime) - firstTime),
    };
  };
  const decoding = {
    // Whoever asks for the likeliest token does not expect a penalty that the model's file recommends.
    sampling: {
      ...withDefaults(request, request.temperature === 0 ? { ...sampling, repeatPenalty: 1 } : sampling),
      seed,
      opening: { ...opening, avoid: [...opening.avoid, ...(request.avoid ?? [])] },
    },
    chat: chat?.native,
    maxTokens: Math.min(maxTokens, tokensLeft),
    pacer,
    onLogits: logitsOut ? (rows: Buffer) => appendFile(logitsOut, rows) : undefined,
  };
  return model.sequence(role).continue(prompt, decoding, job, write);
}

export function warm(model: LoadedModel, request: Params<'warm'>, job: Job): Promise<Results['warm']> {
  const limits = { context: model.contextSize(request.role), maxTokens: 1, signal: job.signal };
  return withTokenizedPrompt(model, request.prompt, limits, async (prompt) => {
    const startTime = performance.now();
    const reusedTokens = await model.sequence(request.role).prefill(prompt, job);
    return {
      promptTokens: prompt.tokens.length,
      reusedTokens,
      promptTokensPerSecond: perSecond(prompt.tokens.length - reusedTokens, performance.now() - startTime),
    };
  });
}

/** A control token is spelled out only if it marks a part of a reply that is to be parsed. */
function pieceOf(native: NativeModel, token: number, { chat }: TokenizedPrompt): Buffer {
  const piece = native.piece(token, false);
  if (piece.length > 0 || !chat?.needsParsing) return piece;
  const spelled = native.piece(token, true);
  const isMarkup = chat.markupTokens.includes(token) || reasoningTags.some((tag) => tag === spelled.toString());
  return isMarkup ? spelled : piece;
}

const perSecond = (count: number, milliseconds: number): number =>
  milliseconds > 0 ? (1000 * count) / milliseconds : 0;
