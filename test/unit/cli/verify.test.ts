import { describe, expect, it } from 'vitest';
import { formatVerdict } from '../../../extension/cli/commands/verify';

describe('a verdict', () => {
  it('names the first node and device that differ', () => {
    const firstDifference = { node: 'blk.1.attn_q.weight', op: 'NONE', device: 'CUDA1', error: null };
    expect(formatVerdict({ ok: false, error: 0.25, tolerance: 1e-4, firstDifference })).toBe(
      'Differs from the unsharded model: error 2.5e-1, tolerance 1.0e-4.\n' +
        'First to differ: the weight blk.1.attn_q.weight on CUDA1, error not finite.\n',
    );
  });
});
