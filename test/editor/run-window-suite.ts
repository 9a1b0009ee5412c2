import { symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { writeVsix } from '../../scripts/lib/vsix';
import { serveHub } from '../support/hub';
import { assertPassed, runMocha } from './run-mocha';
import { withSandbox } from './sandbox';
import { withServedEditor } from './served-editor';
import { EditorWindow } from './window/editor-window';

/** Packs the extension, installs it in an empty profile, and uses it as a person would. */
export function runWindowSuite(model: string, topics = ['journey', 'chat', 'models']): Promise<void> {
  return withSandbox(async (sandbox) => {
    // As if downloaded before, so that first use takes its usual path without the network.
    await symlink(model, join(sandbox.models, basename(model)));
    const hub = await serveHub({});
    sandbox.env.HF_ENDPOINT = hub.url;
    await withServedEditor(sandbox, await writeVsix(sandbox.folder), async (page, url) => {
      await page.goto(url.href);
      const context = { window: new EditorWindow(page, sandbox), hub };
      // Each step builds on the one before.
      const files = topics.map((topic) => join(__dirname, `window/${topic}.test.ts`));
      assertPassed('window', await runMocha(files, { bail: true }, context));
    }).finally(() => hub.close());
  });
}
