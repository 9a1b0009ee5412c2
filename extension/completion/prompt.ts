import type { ModelInfo, Prompt, PromptPart } from '../protocol/engine-api';
import type { Document } from './document';

/** `prefix-only` is the fallback for a model without fill-in tokens: it does not see what follows the cursor. */
export type Method = 'fill-in' | 'prefix-only';

export interface PromptContent extends Pick<Document, 'path' | 'repository'> {
  chunks: { path: string; text: string }[];
  before: string;
  /** Between `before` and the cursor. It goes last, as the start of the answer, so a keystroke changes nothing earlier. */
  typed: string;
  /** Of the indentation, if `typed` ends with one. */
  depth: PartsPrompt['depth'];
  after: string;
}

export type PartsPrompt = Extract<Prompt, { kind: 'parts' }>;

export function methodFor({ markers }: ModelInfo): Method {
  return markers.prefix && markers.suffix ? 'fill-in' : 'prefix-only';
}

export function fallbackNotice(model: ModelInfo): string | undefined {
  if (methodFor(model) === 'fill-in') return undefined;
  return `${model.name} has no fill-in tokens, so completion sees only the text before the cursor.`;
}

export function buildPrompt(content: PromptContent, model: ModelInfo): PartsPrompt {
  const { before, typed, after, depth } = content;
  const [marked, plain] = model.markers.fileSeparator ? [asRepository(content, model), []] : [[], asComments(content)];
  const prefix: PromptPart[] = [{ marker: 'prefix' }, ...plain];
  const suffix: PromptPart[] = [{ marker: 'suffix' }, { text: after }];
  const middle: PromptPart[] = [{ marker: 'middle' }, { text: typed }];

  const arrange = (): PromptPart[] => {
    if (methodFor(model) === 'prefix-only') return [...plain, { text: before + typed }];
    if (!model.isSuffixFirst) return [...prefix, { text: before }, ...suffix, ...middle];
    return [
      ...suffix,
      ...prefix,
      ...(model.markers.middle ? [{ text: before }, ...middle] : [{ text: before + typed }]),
    ];
  };
  return { kind: 'parts', parts: [...marked, ...arrange()], isUnfinished: true, depth };
}

/** With each marker spelt as the model spells it. */
export function promptText({ parts }: PartsPrompt, { markers }: ModelInfo): string {
  return parts.map((part) => ('text' in part ? part.text : markers[part.marker])).join('');
}

function asRepository({ repository, chunks, path }: PromptContent, { markers }: ModelInfo): PromptPart[] {
  const name: PromptPart[] = markers.repository ? [{ marker: 'repository' }, { text: `${repository}\n` }] : [];
  const files = [...chunks, { path, text: '' }].flatMap((file): PromptPart[] => [
    { marker: 'fileSeparator' },
    { text: `${file.path}\n${file.text}` },
  ]);
  return [...name, ...files];
}

/** For a model without a token that sets files apart. */
function asComments({ repository, chunks, path }: PromptContent): PromptPart[] {
  if (chunks.length === 0) return [];
  const comment = /\.(py|rb|sh|pl|r|jl|exs?|ya?ml|toml|cmake)$/i.test(path) ? '#' : '//';
  return [
    `${comment} Repository: ${repository}\n\n`,
    ...chunks.map((chunk) => `${comment} ${chunk.path}\n${chunk.text}\n`),
    `${comment} ${path}\n`,
  ].map((text) => ({ text }));
}
