import { afterAll, describe, expect, it } from 'vitest';
import type { ChatMessage } from '../../extension/protocol/engine-api';
import { longFunction } from '../benchmarks/chat/prompts';
import { cpus, TestEngine } from '../support/engine';
import { starterModel } from '../support/starter-model';

const engine = new TestEngine();
afterAll(() => engine.close());

describe('on two CPU shards', () => {
  it('the starter model drafts by default, and most of a copy is accepted', async () => {
    const config = { model: await starterModel(), devices: cpus(2), context: 1024 };
    const code = longFunction.split('\n').slice(0, 12).join('\n');
    const messages: ChatMessage[] = [
      { role: 'user', content: `Repeat this code exactly.\n\n\`\`\`python\n${code}\n\`\`\`` },
    ];
    const { text, acceptedTokens, generatedTokens } = await engine.generate({
      config,
      prompt: { kind: 'chat', messages },
      maxTokens: 80,
    });
    expect(text).toContain('customer = customers.get(order.customer_id)');
    expect(acceptedTokens).toBeGreaterThan(generatedTokens / 2);
  });
});
