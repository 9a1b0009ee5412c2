import { describe, expect, it } from 'vitest';
import { blame } from '../../../extension/engine/inspect/blame';
import type { Snapshot } from '../../../extension/protocol/snapshot';

const names = ['', ' (view)', 'norm', 'norm-1', 'norm-10', 'Kcur-0', 'Kcur-0 (view)', 'a.b[*', 'tied', 'tied'];
const step = {
  nodes: names.map((name, id) => ({ id, name, split: { kind: id === names.indexOf('tied') ? 'host' : 'split' } })),
  devices: [{ name: 'CPU1' }, { name: 'CPU10' }],
} as Pick<Snapshot, 'nodes' | 'devices'>;

describe('blame', () => {
  it.each([
    ['The step failed: CPU10: computing from norm-10 to norm-1 ended with an error.', 'norm-10', 1],
    ['Kcur-0 (view) on CPU1 needs 9 bytes in one buffer.', 'Kcur-0 (view)', 0],
    ['CPU1 could not initialise a.b[*.', 'a.b[*', 0],
    ['CPU10 has no room for attn_norm-1 or normal use.', undefined, 1],
  ])('reads "%s"', (message, name, device) => {
    const failure = blame({ message }, step);
    expect([names[failure.node ?? -1], failure.device]).toEqual([name, device]);
  });

  it('passes over a namesake on the host', () => {
    expect(blame({ message: 'tied on CPU1 is too large.' }, step).node).toBe(names.lastIndexOf('tied'));
  });

  it('keeps a node that is already known', () => {
    expect(blame({ message: 'CPU1 cannot run its part of norm-1', node: 5 }, step)).toMatchObject({
      node: 5,
      device: 0,
    });
  });
});
