import * as z from 'zod';
import { tokenKinds, type TokenColors, type TokenKind } from '../../../protocol/token-kinds';

/** The TextMate scope that a typical grammar gives each kind of token. */
const scopes: Record<TokenKind, string> = {
  keyword: 'keyword.control.flow',
  declaration: 'storage.type.function',
  literal: 'constant.language.boolean',
  number: 'constant.numeric.decimal',
  string: 'string.quoted.double',
  regexp: 'string.regexp',
  comment: 'comment.line.double-slash',
  function: 'entity.name.function',
  type: 'entity.name.type.class',
  variable: 'variable.other.readwrite',
  attribute: 'entity.other.attribute-name',
  tag: 'entity.name.tag',
  heading: 'markup.heading',
  inserted: 'markup.inserted',
  deleted: 'markup.deleted',
};

const ruleSchema = z.object({
  scope: z.union([z.string().transform((list) => list.split(',')), z.array(z.string())]),
  settings: z.object({ foreground: z.string().regex(/^#[\da-f]{3,8}$/i) }),
});

/** As in TextMate, the longest selector that fits decides, and of equals the last. Rules of no use here are skipped. */
export function tokenColorsOf(rules: unknown[]): TokenColors {
  const selectors = rules
    .flatMap((rule) => ruleSchema.safeParse(rule).data ?? [])
    .flatMap(({ scope, settings }) => scope.map((selector) => ({ selector: selector.trim(), ...settings })))
    .sort((one, other) => one.selector.length - other.selector.length);
  if (selectors.length === 0) return {};
  const colorOf = (scope: string): string =>
    selectors.findLast(({ selector }) => `${scope}.`.startsWith(`${selector}.`))?.foreground ?? 'currentColor';
  return Object.fromEntries(tokenKinds.map((kind) => [kind, colorOf(scopes[kind])]));
}
