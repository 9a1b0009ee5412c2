import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

/** The folders of `extension/` that each one may import, besides `protocol`. See docs/architecture.md. */
const layers = {
  editor: ['chat', 'check', 'completion', 'models', 'privacy', 'client', 'system'],
  cli: ['chat', 'check', 'completion', 'models', 'privacy', 'client', 'system'],
  chat: ['privacy', 'client', 'system'],
  check: ['models', 'client'],
  completion: ['privacy', 'client'],
  privacy: [],
  models: ['client', 'system'],
  client: ['system'],
  engine: ['system'],
  system: [],
  protocol: [],
};

/** @type {(files: string, patterns: { regex: string, message: string }[]) => import('eslint').Linter.Config} */
const restrict = (files, patterns) => ({ files: [files], rules: { 'no-restricted-imports': ['error', { patterns }] } });

const noEditor = { regex: '^vscode$', message: 'Only extension/editor may import vscode.' };
const noNode = { regex: '^node:', message: 'This code also runs in a webview.' };

const layerRules = Object.entries(layers).map(([layer, allowed]) => {
  const forbidden = Object.keys(layers).filter((other) => ![layer, 'protocol', ...allowed].includes(other));
  return restrict(`extension/${layer}/**`, [
    {
      regex: `^(\\.\\./)+(extension/)?(${[...forbidden, 'webview', 'scripts', 'main'].join('|')})(/|$)`,
      message: `${layer} may import only ${['protocol', ...allowed].join(', ')}.`,
    },
    ...(layer === 'editor' ? [] : [noEditor]),
    ...(layer === 'protocol' ? [noNode] : []),
  ]);
});

export default defineConfig(
  { ignores: ['build', 'dist'] },
  js.configs.recommended,
  {
    files: ['{extension,webview,scripts}/**/*.{ts,tsx,mjs}'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: `${import.meta.dirname}/..` } },
    rules: {
      'no-undef': 'off',
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['{extension,webview,scripts}/**/*.{ts,tsx}'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['test/**/*.{ts,mts}'], extends: [typescript.configs.recommended] },
  ...layerRules,
  restrict('webview/**', [
    { regex: '/extension/(?!protocol/)', message: 'Webviews may import only extension/protocol.' },
    noEditor,
    noNode,
  ]),
);
