// llama.cpp loads these models with a warning in its log, where no user looks. The header has the same facts.

import { formatInteger } from '../../base/text';
import type { Role } from '../../protocol/engine-api';
import { chatTemplates } from '../../protocol/options/engine-config';
import type { ModelFacts, NativeModel, NativeOptions } from '../addon';

interface Model {
  native: Pick<NativeModel, 'metadata'>;
  facts: ModelFacts;
  options: NativeOptions;
}

const newerFile = 'Download a newer conversion of it.';

/** Why a model that runs may write worse than it can. */
export function warningsFor({ native, facts, options }: Model, name: string, role: Role, context: number): string[] {
  const tokenizer = (key: string): string | undefined => native.metadata(`tokenizer.ggml.${key}`);
  const lacksTemplate = !facts.hasChatTemplate && options.chatTemplate === undefined && role === 'chat';
  const warnings = [
    context > facts.trainedContext &&
      `${name} was trained on ${formatInteger(facts.trainedContext)} tokens, and its output gets worse beyond them. ` +
        `Shorten the context, which is ${formatInteger(context)}.`,
    tokenizer('model') === 'gpt2' &&
      !tokenizer('pre') &&
      `${name} does not name its pre-tokenizer, so text is cut into other tokens than in its training. ${newerFile}`,
    Number(tokenizer('eos_token_id')) >= facts.vocabulary &&
      `${name} names an end token that it does not have, so its replies may not stop. ${newerFile}`,
    lacksTemplate &&
      `${name} has no chat template, so it gets ChatML, on which it may not have been trained. Choose a chat model, ` +
        `or name its template by shardscope.chatTemplate or --chat-template: ${chatTemplates.join(', ')}, or a Jinja file.`,
  ];
  return warnings.filter((warning) => warning !== false);
}
