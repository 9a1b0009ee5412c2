import fc from 'fast-check';
import { expect, it } from 'vitest';
import { applyCode } from '../../../extension/edits/apply-code';
import { isBlank, itemsOf } from '../../../extension/edits/outline';

const styles = {
  braces: { define: (name: string, body: string[]) => [`function ${name}(x) {`, ...body, '}'], comment: '//' },
  indented: { define: (name: string, body: string[]) => [`def ${name}(x):`, ...body], comment: '#' },
};

const bodies = fc
  .array(fc.constantFrom(['  y = x'], ['  run(x)'], ['  if x:', '    stop()'], ['  a()', '', '  b()']), {
    minLength: 1,
    maxLength: 3,
  })
  .map((statements) => statements.flat());

const functions = fc.array(
  fc.record({ old: bodies, fresh: bodies, isChanged: fc.boolean(), hasComment: fc.boolean() }),
  { minLength: 1, maxLength: 5 },
);

it('changes the functions that a reply gives, in any order and with or without elisions, and nothing else', () => {
  const style = fc.constantFrom(...Object.values(styles));
  const ending = fc.constantFrom('\n', '\r\n');
  fc.assert(
    fc.property(functions, style, ending, fc.nat(30), fc.gen(), (all, { define, comment }, ending, line, draw) => {
      const fileOf = (isUpdated: boolean) =>
        all
          .flatMap(({ old, fresh, isChanged, hasComment }, index) => [
            ...(hasComment ? [`${comment} About f${index}.`] : []),
            ...define(`f${index}`, isUpdated && isChanged ? fresh : old),
            '',
          ])
          .join(ending);
      const changed = all.flatMap(({ fresh, isChanged }, index) =>
        isChanged ? define(`f${index}`, fresh).join('\n') : [],
      );
      fc.pre(changed.length > 0);
      const between = draw(fc.boolean) ? `\n${comment} ... existing code ...\n` : '\n\n';
      const code = draw(fc.shuffledSubarray, changed, { minLength: changed.length }).join(between);
      expect(applyCode(fileOf(false), code, { line }, ending)).toBe(fileOf(true));
    }),
    { numRuns: 300 },
  );
});

const anyLines = fc.array(
  fc
    .tuple(
      fc.constantFrom('', '', '  ', '\t'),
      fc.constantFrom('', 'f() {', '}', 'def g():', 'else:', 'x = 1', 'x = 2', 'g()', '// Note', '@cache'),
    )
    .map((parts) => parts.join('')),
);

it('outlines any text as items that cover each line of it once', () => {
  fc.assert(
    fc.property(anyLines, (lines) => {
      const covered = itemsOf(lines).flatMap(({ start, end }) => lines.slice(start, end));
      expect(covered.filter((line) => !isBlank(line))).toEqual(lines.filter((line) => !isBlank(line)));
    }),
    { numRuns: 300 },
  );
});

it('loses no line of any code, in any file and with any selection', () => {
  const trimmed = (lines: string[]) => lines.map((line) => line.trim()).filter(Boolean);
  fc.assert(
    fc.property(anyLines, anyLines, fc.nat(10), fc.nat(3), (file, code, line, selected) => {
      const focus = { line, text: file.slice(line, line + selected).join('\n') };
      const result = trimmed(applyCode(file.join('\n'), code.join('\n'), focus).split('\n'));
      const countIn = (lines: string[], wanted: string) => lines.filter((other) => other === wanted).length;
      for (const wanted of trimmed(code))
        expect(countIn(result, wanted)).toBeGreaterThanOrEqual(countIn(trimmed(code), wanted));
    }),
    { numRuns: 500 },
  );
});
