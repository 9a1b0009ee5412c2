import { describe, expect, it } from 'vitest';
import { tokenColorsOf } from '../../../../extension/editor/chat/code/token-colors';

const rule = (scope: unknown, foreground: string) => ({ scope, settings: { foreground } });

describe("a theme's token colours", () => {
  it('come from the longest selector that fits, and of equals from the last', () => {
    const colors = tokenColorsOf([
      rule('keyword.control', '#111'),
      rule(['keyword', 'storage'], '#222'),
      rule('comment, string', '#333'),
      rule('string', '#444'),
      rule('meta.import keyword.control', '#555'),
      rule('constant.num', '#666'),
    ]);
    expect(colors).toMatchObject({ keyword: '#111', declaration: '#222', comment: '#333', string: '#444' });
    expect(colors.number).toBe('currentColor');
  });

  it('are none if no rule has a colour', () => {
    expect(tokenColorsOf([null, { settings: {} }, rule('string', 'url(x)'), rule(7, '#111')])).toEqual({});
  });
});
