import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import { ensureInstalled } from '../../scripts/lib/system-packages';

/** A headless Chromium that reaches nothing but loopback. */
export async function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: await ensureInstalled('chromium'),
    args: [
      // Emulating a GPU makes every animation cost a core.
      '--disable-gpu',
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-quic',
      '--disable-sync',
      '--no-first-run',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

/** Saves `NAME.png` in the folder that `SHARDSCOPE_SCREENSHOTS` names, if it names one. */
export async function saveScreenshot(page: Page, name: string): Promise<void> {
  const folder = process.env.SHARDSCOPE_SCREENSHOTS;
  if (!folder) return;
  await mkdir(folder, { recursive: true });
  await page.screenshot({ path: join(folder, `${name}.png`), animations: 'disabled' });
}
