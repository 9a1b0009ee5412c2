import { randomBytes } from 'node:crypto';
import type { Generation, Progress, ToolCall } from '../../protocol/engine-api';
import type { NativeChat } from '../addon';
import { splitReasoning } from './reasoning-tags';

type ReplyParts = Pick<Generation, 'text' | 'reasoning' | 'toolCalls'>;

/** Sorts what a model writes into text, reasoning and tool calls, and reports the first two as they grow. */
export class Reply {
  private written = '';
  private parsed: ReplyParts = { text: '', reasoning: '', toolCalls: [] };
  private readonly reported = { text: '', reasoning: '' };

  /** Without a `parser`, all is text. */
  constructor(
    private readonly parser: Pick<NativeChat, 'parse'> | undefined,
    private readonly separatesReasoning: boolean,
    private readonly report: (progress: Progress) => void,
  ) {}

  write(more: string): void {
    this.written += more;
    this.parsed = this.parse(more, false) ?? this.asText();
    this.reportNewsOf(this.separated(false));
  }

  /** A reply that the model did not end by itself may be in the middle of a tool call. */
  end(isWhole: boolean): ReplyParts {
    if (isWhole) this.parsed = this.parseWhole();
    const { text, reasoning, toolCalls } = this.separated(true);
    this.reportNewsOf({ text, reasoning });
    return { text, reasoning, toolCalls: toolCalls.filter(isComplete).map(withId) };
  }

  private parseWhole(): ReplyParts {
    const { reasoning, text, toolCalls } = this.parsed;
    const whole = this.parse('', true);
    if (!whole) return text || reasoning || toolCalls.some(isComplete) ? this.parsed : this.asText();
    // Reasoning that was never closed comes back as text, with its opening tag.
    const isUnclosed = reasoning !== '' && whole.reasoning === '' && whole.text.trim() !== reasoning.trim();
    return isUnclosed ? this.parsed : whole;
  }

  /** Undefined if the reply breaks its template's format. */
  private parse(more: string, isWhole: boolean): ReplyParts | undefined {
    try {
      return this.parser?.parse(more, isWhole);
    } catch {
      return undefined;
    }
  }

  private asText(): ReplyParts {
    return { text: this.written, reasoning: '', toolCalls: [] };
  }

  private separated(isWhole: boolean): ReplyParts {
    const { parsed } = this;
    const mayHaveTags = this.separatesReasoning && parsed.reasoning === '';
    const { text, reasoning } = mayHaveTags ? splitReasoning(parsed.text, isWhole) : parsed;
    return { ...parsed, text, reasoning: reasoning.trim() };
  }

  private reportNewsOf(now: Record<'text' | 'reasoning', string>): void {
    const { reported } = this;
    if (reported.text !== '' && reported.reasoning === '' && now.reasoning !== '') {
      this.report({ kind: 'reasoning', text: now.reasoning, replacesText: true });
      Object.assign(reported, { text: '', reasoning: now.reasoning });
    }
    for (const kind of ['reasoning', 'text'] as const) {
      if (now[kind] === reported[kind] || !now[kind].startsWith(reported[kind])) continue;
      this.report({ kind, text: now[kind].slice(reported[kind].length) });
      reported[kind] = now[kind];
    }
  }
}

function isComplete(call: ToolCall): boolean {
  try {
    JSON.parse(call.arguments);
    return call.name !== '';
  } catch {
    return false;
  }
}

/** Mistral's templates insist on nine letters or digits. */
const withId = (call: ToolCall): ToolCall => ({ ...call, id: call.id || randomBytes(5).toString('hex').slice(1) });
