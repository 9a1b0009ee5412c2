import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { webviewPage } from '../../extension/editor/ui/webview-page';
import { dist } from '../../scripts/lib/paths';
import { themeVariables, type Theme } from './themes';

/** A built webview in a page of its own, with the test in the extension's place. */
export interface WebviewHarness<Incoming, Outgoing> {
  page: Page;
  /** What the webview has posted, oldest first. */
  received: Outgoing[];
  /** Uncaught errors, loads that the content policy refused, and requests for anything but the bundle. */
  problems: string[];
  send(message: Incoming): Promise<void>;
  /** Loads the page afresh but keeps its saved state, as VS Code does when a hidden panel is shown. */
  reload(): Promise<void>;
}

export interface WebviewOptions {
  theme?: Theme;
  width?: number;
  height?: number;
}

/** Every request is answered from `dist` by the route below, so no server listens here. */
const origin = 'https://webview.test';

/** Opens `dist/webview/NAME.js` under the extension's own content policy, and waits for its first message. */
export async function openWebview<Incoming, Outgoing>(
  browser: Browser,
  name: 'chat' | 'inspector',
  { theme = 'dark', width = 1200, height = 800 }: WebviewOptions = {},
): Promise<WebviewHarness<Incoming, Outgoing>> {
  const page = await browser.newPage({
    viewport: { width, height },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const received: Outgoing[] = [];
  const problems: string[] = [];
  let onReceived = (): void => undefined;

  page.on('pageerror', (error) => problems.push(String(error)));
  await page.exposeFunction('reportProblem', (problem: string) => problems.push(problem));
  await page.exposeFunction('postToHost', (message: Outgoing) => {
    received.push(message);
    onReceived();
  });
  await page.addInitScript(fakeEditor(theme));

  const html = webviewPage({ title: name, script: `${name}.js`, style: `${name}.css`, source: origin });
  await page.route(/^https?:/, (route) => {
    const url = new URL(route.request().url());
    if (url.origin !== origin) {
      problems.push(`Requested ${url.href}`);
      return route.abort();
    }
    if (url.pathname === '/') return route.fulfill({ contentType: 'text/html', body: html });
    return route.fulfill({ path: join(dist, 'webview', url.pathname) });
  });

  const reload = async (): Promise<void> => {
    const greeted = new Promise<void>((resolve) => (onReceived = resolve));
    await page.goto(origin);
    if (problems.length > 0) throw new Error(problems.join('\n'));
    await greeted;
  };
  await reload();

  const send = (message: Incoming): Promise<void> =>
    page.evaluate(`window.dispatchEvent(new MessageEvent('message', { data: ${JSON.stringify(message)} })), undefined`);
  return { page, received, problems, send, reload };
}

/** Runs in the page before its own script. */
function fakeEditor(theme: Theme): string {
  return `
    window.acquireVsCodeApi = () => ({
      postMessage: (message) => void postToHost(message),
      getState: () => JSON.parse(sessionStorage.getItem('state')) ?? undefined,
      setState: (state) => sessionStorage.setItem('state', JSON.stringify(state)),
    });
    document.addEventListener('securitypolicyviolation', ({ blockedURI, violatedDirective }) => {
      // zod tries once whether it may compile its parsers, and does without.
      if (blockedURI !== 'eval') reportProblem(violatedDirective + ' refused ' + blockedURI);
    });
    new MutationObserver((_, observer) => {
      if (!document.body) return;
      observer.disconnect();
      const { style } = document.documentElement;
      for (const entry of ${JSON.stringify(Object.entries(themeVariables(theme)))}) style.setProperty(...entry);
      style.background = 'var(--vscode-editor-background)';
      document.body.className = document.body.dataset.vscodeThemeKind = 'vscode-${theme}';
    }).observe(document, { childList: true, subtree: true });
  `;
}
