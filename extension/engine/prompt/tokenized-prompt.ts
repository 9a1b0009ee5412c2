import type { ChatFacts, NativeChat } from '../addon';
import type { PromptTokens } from '../scheduler/stepper';
import type { TokenizedParts } from './parts';

export interface TokenizedPrompt extends PromptTokens, TokenizedParts {
  omittedMessages: number;
  chat?: Pick<ChatFacts, 'stops' | 'markupTokens'> & { native: NativeChat; needsParsing: boolean };
}

export interface PromptLimits {
  context: number;
  maxTokens: number;
  separateReasoning?: boolean;
  signal: AbortSignal;
}
