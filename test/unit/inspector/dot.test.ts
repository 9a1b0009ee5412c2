import fc from 'fast-check';
import { expect, it } from 'vitest';
import { toDot } from '../../../webview/inspector/share/dot';
import { attentionModel, named, withEveryText } from './sketch';

it('nests blocks in layers, leads users through collectives, and leaves out views and masks', () => {
  const step = attentionModel(1).step();
  const dot = toDot(step, false);
  const [product, sum] = ['attn_out-0', 'l_out-0'].map((name) => `n${named(step, name).id}`);
  expect(dot).toContain(
    '  subgraph "cluster Layer 0" {\n    label="Layer 0";\n    subgraph "cluster Layer 0, attention" {',
  );
  expect(dot).toContain(
    `${product} [label="attn_out-0\\nMUL_MAT 8, partial\\nCPU0: 8 in b0\\nCPU1: 8 in b1", style=dashed`,
  );
  expect(dot).toContain(`${product} -> ${product}_0;\n  ${product}_0 -> ${sum};`);
  expect(dot).not.toMatch(/mask|VIEW/);
  expect(toDot(step, true)).toContain('VIEW');
});

it('keeps any name inside its quotes', () => {
  const outsideQuotes = (name: string): string => {
    const sketch = attentionModel(1);
    withEveryText(sketch.snapshot, name);
    return toDot(sketch.step(), false).replace(/"(?:[^"\\\n]|\\["\\n])*"/g, '""');
  };
  const syntax = fc.string({ unit: fc.constantFrom(...'"\\\n\0{}[];<>&N', ' -> ') });
  fc.assert(fc.property(syntax, (name) => outsideQuotes(name) === outsideQuotes('plain')));
});
