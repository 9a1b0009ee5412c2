import type { ModelInfo, PromptPart } from '../protocol/engine-api';
import type { Window } from './window';

/** `prefix-only` is the fallback for a model without fill-in tokens: it does not see what follows the cursor. */
export type Method = 'fill-in' | 'prefix-only';

export interface CompletionPrompt {
  parts: PromptPart[];
  /** The parts, with each marker spelt as the model spells it. */
  text: string;
  /** Text before the cursor that the prompt leaves for the model to write again. */
  held: string;
}

export function buildPrompt({ before, after }: Window, model: ModelInfo): CompletionPrompt {
  if (methodFor(model) === 'prefix-only') {
    // Tokens start with their space. Only fill-in training shows a model text that is cut just after one.
    const held = before.endsWith(' ') ? ' ' : '';
    const text = before.slice(0, before.length - held.length);
    return { parts: [{ text }], text, held };
  }
  const parts: PromptPart[] = [
    { marker: 'prefix' },
    { text: before },
    { marker: 'suffix' },
    { text: after },
    { marker: 'middle' },
  ];
  const text = parts.map((part) => ('text' in part ? part.text : model.markers[part.marker])).join('');
  return { parts, text, held: '' };
}

export function methodFor({ markers }: ModelInfo): Method {
  return markers.prefix && markers.suffix && markers.middle ? 'fill-in' : 'prefix-only';
}
