import type { Engine } from '../client/engine-client';
import type { CallOptions } from '../client/engine-connection';
import type { EngineConfig } from '../protocol/engine-config';
import { applyFilters } from './filters';
import { placeOf } from './place';
import { buildPrompt, methodFor, type Method } from './prompt';
import { holdsPrivateKey, isSecretPath } from '../privacy/secrets';
import { lineEndingOf, windowAround } from './window';

export interface Source {
  path: string;
  text: string;
  /** The cursor, in UTF-16 units of `text`. */
  offset: number;
}

export interface Completion {
  /** What to insert at the cursor, in the file's line ending. */
  text: string;
  /** Why `text` is empty. */
  reason: string | null;
  prompt: string;
  /** Absent if no model was asked. */
  method?: Method;
}

const maxTokens = 64;
/** The markers, a start token, and what a tokenizer may add before each piece of text. */
const promptOverheadTokens = 8;

/** Suggests the text that belongs at a cursor. */
export async function complete(
  engine: Engine,
  config: EngineConfig,
  source: Source,
  options: CallOptions = {},
): Promise<Completion> {
  if (isSecretPath(source.path) || holdsPrivateKey(source.text)) {
    return { text: '', reason: 'This file looks like it holds secrets, so no model reads it.', prompt: '' };
  }

  const target = { config, role: 'completion' } as const;
  const model = await engine.call('load', target, options);
  const method = methodFor(model);
  const replyTokens = Math.min(maxTokens, Math.ceil(model.context / 4));
  const window = windowAround(source.text, source.offset, model.context - replyTokens - promptOverheadTokens);
  const prompt = buildPrompt(window, model);
  const nothing = (reason: string): Completion => ({ text: '', reason, prompt: prompt.text, method });
  if (prompt.text.trim() === '') return nothing('There is no text before the cursor for this model to continue.');

  const place = placeOf(window);
  const stop = [place.isMultiline ? '\n\n' : '\n'];
  const generation = await engine.call(
    'generate',
    { ...target, prompt: { kind: 'parts', parts: prompt.parts }, maxTokens: replyTokens, temperature: 0, stop },
    options,
  );
  if (generation.finish === 'cancelled') return nothing('The request was cancelled.');

  const written = generation.text.replace(/\r\n?/g, '\n');
  const { text, reason } = applyFilters(written.startsWith(prompt.held) ? written.slice(prompt.held.length) : written, {
    ...place,
    isCutShort: generation.finish !== 'stop',
  });
  return { text: text.replaceAll('\n', lineEndingOf(source.text)), reason, prompt: prompt.text, method };
}
