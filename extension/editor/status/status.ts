import { methodFor } from '../../completion/prompt';
import type { ModelInfo } from '../../protocol/engine-api';
import type { EngineState } from '../engine-monitor';
import type { ModelChoice } from '../model-choice';
import { labelOf } from '../model-label';

export interface Status {
  /** A codicon. */
  icon: string;
  text: string;
  /** Whole sentences, the most pressing first. */
  details: string[];
  isProblem: boolean;
}

export interface StatusFacts {
  /** Of the role that ran last. */
  choice: ModelChoice;
  model: ModelInfo | undefined;
  engine: EngineState;
  completion: { isEnabled: boolean; reason: string | null; model: ModelInfo | undefined };
}

export function statusOf({ choice, model, engine, completion }: StatusFacts): Status {
  if (choice.kind === 'none') {
    return calm('circle-large-outline', 'Shardscope: no model', 'Select a model to chat and to complete code.');
  }
  if (choice.kind === 'invalid') return problem('Shardscope: invalid setting', choice.message);

  const { name, devices } = labelOf(choice.config, model);
  switch (engine.kind) {
    case 'stopped':
      return problem('Shardscope: engine stopped', `${engine.message} The next request restarts it.`);
    case 'failed':
      return problem('Shardscope: error', engine.message);
    case 'loading':
      return calm('loading~spin', `Shardscope: loading ${Math.floor(engine.fraction * 100)}%`, `Loading ${name}.`);
    case 'generating':
      return calm('loading~spin', `${name} · ${devices}`, `${name} is generating on ${devices}.`);
    case 'idle': {
      const notes = completionNotes(completion);
      if (!model) return calm('layers', 'Shardscope', `${name} loads at the first request.`, ...notes);
      const ready = `${name} is ready on ${devices}, with a context of ${model.context} tokens.`;
      return completion.reason === null
        ? calm('layers', `${name} · ${devices}`, ready, ...notes)
        : calm('info', `${name} · ${devices}`, `No suggestion: ${completion.reason}`, ready, ...notes);
    }
  }
}

function completionNotes({ isEnabled, model }: StatusFacts['completion']): string[] {
  if (!isEnabled) return ['Code completion is off.'];
  if (!model || methodFor(model) === 'fill-in') return [];
  return [`${model.name} has no fill-in tokens, so completion sees only the text before the cursor.`];
}

const calm = (icon: string, text: string, ...details: string[]): Status => ({ icon, text, details, isProblem: false });
const problem = (text: string, ...details: string[]): Status => ({ icon: 'warning', text, details, isProblem: true });
