/** What the chat colours differently in code. Each is the CSS variable `--token-KIND`. */
export const tokenKinds = [
  'keyword',
  'declaration',
  'literal',
  'number',
  'string',
  'regexp',
  'comment',
  'function',
  'type',
  'variable',
  'attribute',
  'tag',
  'heading',
  'inserted',
  'deleted',
] as const;

export type TokenKind = (typeof tokenKinds)[number];
export type TokenColors = Partial<Record<TokenKind, string>>;
