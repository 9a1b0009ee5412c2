import type { ChatFacts, NativeChat } from '../addon';
import type { Reading } from '../scheduler/stepper';
import type { TokenizedParts } from './parts';

export interface TokenizedPrompt extends Reading, TokenizedParts {
  omittedMessages: number;
  chat?: Pick<ChatFacts, 'stops' | 'markupTokens'> & { native: NativeChat; needsParsing: boolean };
}

export interface PromptLimits {
  context: number;
  maxTokens: number;
  separateReasoning?: boolean;
  signal: AbortSignal;
}
