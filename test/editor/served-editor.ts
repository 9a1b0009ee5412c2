import type { Page } from 'playwright-core';
import { startCodeServer } from '../../scripts/lib/code-server';
import { launchChromium } from '../support/chromium';
import type { Sandbox } from './sandbox';

/** Gives `use` a blank browser page, and the address at which code-server opens the sandbox's workspace. */
export async function withServedEditor(
  { profile, workspace, env }: Sandbox,
  vsix: string | undefined,
  use: (page: Page, url: URL) => Promise<void>,
): Promise<void> {
  const server = await startCodeServer({ profile, vsix, env, flags: ['--disable-workspace-trust'] });
  try {
    const browser = await launchChromium();
    try {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, colorScheme: 'dark' });
      page.setDefaultTimeout(45_000);
      await use(page, new URL(`/?folder=${encodeURIComponent(workspace)}`, server.url));
    } finally {
      await browser.close();
    }
  } finally {
    await server.stop();
  }
}
