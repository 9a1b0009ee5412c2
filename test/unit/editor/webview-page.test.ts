import { expect, it } from 'vitest';
import { webviewPage } from '../../../extension/editor/ui/webview-page';

const page = () => webviewPage({ title: 'Chat', script: 'chat.js', style: 'chat.css', source: 'ours:' });
const nonceOf = (html: string) => /<script nonce="([^"]{22,})"/.exec(html)![1];

it("lets a webview run one script, and load only the extension's files", () => {
  const html = page();
  expect(/Content-Security-Policy" content="([^"]*)"/.exec(html)![1].split('; ')).toEqual([
    "default-src 'none'",
    `script-src 'nonce-${nonceOf(html)}'`,
    expect.stringMatching(/^style-src ours: 'sha256-[^']+'$/),
    'font-src ours:',
    'img-src data:',
    'worker-src blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ]);
  expect(nonceOf(page())).not.toBe(nonceOf(html));
});
