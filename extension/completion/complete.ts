import { defaultContextTokens } from './budget';
import type { Cursor } from './document';
import { Guess } from './guess';
import { isBlank } from './place';
import { methodFor, promptText, type Method } from './prompt';
import { Prompter, type Setup } from './prompter';
import type { Fit } from './rest-of-line';
import { Ring } from './ring';
import { alreadyThere, answerOf } from './suggestion';

export interface Completion extends Fit {
  /** Why `text` is empty. */
  reason: string | null;
  prompt: string;
  /** Absent if no model was asked. */
  method?: Method;
}

/** One suggestion, with no time limit, so that the same file gives the same text on a slow machine. */
export async function complete(loaded: Omit<Setup, 'contextTokens'>, cursor: Cursor): Promise<Completion> {
  const setup = { ...loaded, contextTokens: defaultContextTokens, isUnhurried: true };
  const prompter = new Prompter(setup, new Ring());
  const prompt = await prompter.promptAt(cursor);
  const asked = { prompt: promptText(prompt, setup.model), method: methodFor(setup.model) };
  const guess = new Guess(cursor);
  await guess.write(setup, { prompt, maxTokens: prompter.budget.reply });
  const { suggestions: [best] = [], reason = null } = answerOf([guess], cursor) ?? {};
  if (best && !isBlank(best.text)) return { ...best, reason: null, ...asked };
  return { ...best, text: '', reason: reason ?? alreadyThere, ...asked };
}
