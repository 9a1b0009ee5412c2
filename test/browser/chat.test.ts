import type { Browser } from 'playwright-core';
import { afterEach, beforeAll, describe, expect, it } from 'vitest';
import type { ChatState, ChatTurn, FromChat, ToChat } from '../../extension/protocol/chat-view';
import { launchChromium, saveScreenshot } from '../support/chromium';
import { openWebview, type WebviewHarness, type WebviewOptions } from './webview-harness';

let browser: Browser;
let chat: WebviewHarness<ToChat, FromChat>;

beforeAll(async () => {
  browser = await launchChromium();
  return () => browser.close();
});
afterEach(async () => {
  await chat.page.close();
  expect(chat.problems).toEqual([]);
});

const turn = (reply: string, changes: Partial<ChatTurn> = {}): ChatTurn => ({
  question: 'A question',
  reply,
  notes: [],
  error: null,
  tokensPerSecond: null,
  ...changes,
});

async function show(changes: Partial<ChatState>): Promise<void> {
  const model = { name: 'Qwen2.5-Coder-0.5B-Instruct-Q8_0', devices: 'CUDA0, CUDA1' };
  const empty = { turns: [], waiting: null, activity: null, setup: null, announcement: null, model };
  await chat.send({ kind: 'state', state: { ...empty, ...changes } });
  await chat.page.getByRole('textbox').waitFor();
}

async function open(state: Partial<ChatState>, options: WebviewOptions = {}): Promise<void> {
  chat = await openWebview(browser, 'chat', { width: 320, height: 640, ...options });
  await show(state);
}

const expectPosted = (message: FromChat) => expect.poll(() => chat.received.at(-1)).toEqual(message);
const textOf = (selector: string) => expect.poll(() => chat.page.locator(selector).allInnerTexts());
const writing = { kind: 'writing' } as const;

describe('a reply', () => {
  it('streams as Markdown, after the progress of reading', async () => {
    await open({ turns: [turn('')], activity: { kind: 'reading', fraction: 0 } });
    await chat.send({ kind: 'activity', activity: { kind: 'reading', fraction: 0.4 } });
    await textOf('.progress').toEqual([expect.stringMatching(/Reading.*40%/s)]);

    for (const text of ['Use **th', 'is**:\n``', '`python\ndef f']) await chat.send({ kind: 'text', text });
    await textOf('.reply strong').toEqual(['this']);
    await textOf('.hljs-keyword').toEqual(['def']);
    await textOf('.progress').toEqual([]);
  });

  it('keeps nested fences in one block, which is copied as written', async () => {
    const code = '# Title\n```sh\necho "<a> & b"\n```';
    await open({ turns: [turn(`\`\`\`\`markdown\n${code}\n\`\`\`\``)] });
    await chat.page.getByRole('button', { name: 'Copy code' }).press('Enter');
    await expectPosted({ kind: 'copy', text: code });
  });

  it('runs nothing and loads nothing, and neither does a question', async () => {
    const markup = '<img src="https://example.test/a.png" onerror="document.title=1"><script>document.title=1</script>';
    const links = '![chart](https://example.test/b.png) [run](command:workbench.action.quit) [js](javascript:void(0))';
    const reply = `${markup}\n\n${links} [site](https://example.test/)\n\n\`\`\`<b>x\n<i>\n\`\`\`\n\n|a|\n|-:|\n|1|`;
    await open({ turns: [turn(reply, { question: `${markup} **plain**` })] });

    await textOf('.question').toEqual([`${markup} **plain**`]);
    await textOf('.markdown p').toEqual([markup, expect.stringContaining('[image: chart] [run](command:')]);
    await textOf('.transcript :is(img, script, b, i)').toEqual([]);
    await textOf('.transcript a').toEqual(['site']);
  });

  it('is followed as it grows, unless the reader has scrolled up', async () => {
    await open({ turns: [turn('Line\n\n'.repeat(60))], activity: writing });
    const position = () =>
      chat.page
        .getByRole('log')
        .evaluate((log) => ({ top: log.scrollTop, below: log.scrollHeight - log.clientHeight - log.scrollTop }));
    const grow = async (word: string): Promise<void> => {
      await chat.send({ kind: 'text', text: `${'More\n\n'.repeat(5)}${word}\n\n` });
      await chat.page.getByText(word).waitFor();
    };

    await grow('First');
    expect((await position()).below).toBeLessThan(2);
    await chat.page.getByRole('log').evaluate((log) => (log.scrollTop = 100));
    await grow('Second');
    expect((await position()).top).toBe(100);
    await chat.page.getByRole('log').evaluate((log) => (log.scrollTop = log.scrollHeight));
    await grow('Third');
    expect((await position()).below).toBeLessThan(2);
  });

  it('stays when the engine dies, with the cause and a way to try again', async () => {
    await open({ turns: [turn('Once upon', { error: 'The engine crashed.' })] });
    await textOf('.markdown, [role=alert]').toEqual(['Once upon', 'The engine crashed.']);
    await chat.page.getByRole('button', { name: 'Try Again' }).click();
    await expectPosted({ kind: 'retry' });
  });
});

describe('the message box', () => {
  it('sends on Enter, breaks the line on Shift+Enter, and sends nothing blank', async () => {
    await open({});
    const input = chat.page.getByRole('textbox');
    for (const key of ['Enter', 'a', 'Shift+Enter', 'b', 'Enter']) await input.press(key);
    await expect.poll(() => chat.received).toEqual([{ kind: 'ready' }, { kind: 'send', text: 'a\nb' }]);
    expect(await input.inputValue()).toBe('');
  });

  it('during a reply keeps what is typed, and stops on Escape', async () => {
    await open({ turns: [turn('So')], activity: writing });
    const input = chat.page.getByRole('textbox');
    for (const key of ['a', 'Enter', 'Escape']) await input.press(key);
    await expect.poll(() => chat.received).toEqual([{ kind: 'ready' }, { kind: 'stop' }]);
    expect(await input.inputValue()).toBe('a');
  });

  it('keeps its draft over a reload, and takes back an unasked question', async () => {
    await open({});
    await chat.page.getByRole('textbox').fill('Half a thought');
    await chat.reload();
    await show({});
    await chat.send({ kind: 'draft', text: 'Unasked' });
    await expect.poll(() => chat.page.getByRole('textbox').inputValue()).toBe('Unasked\n\nHalf a thought');
  });
});

describe('the panel', () => {
  it('leads through first use by keyboard', async () => {
    await open({ model: null, setup: { kind: 'offer' } });
    await chat.page.getByRole('log').focus();
    await chat.page.keyboard.press('Tab');
    await chat.page.keyboard.press('Enter');
    await expectPosted({ kind: 'download' });

    await show({ model: null, setup: { kind: 'downloading', text: 'Downloading', fraction: 0.25 } });
    await textOf('.progress').toEqual([expect.stringContaining('25%')]);
    await chat.page.getByRole('button', { name: 'Cancel' }).press('Enter');
    await expectPosted({ kind: 'cancelDownload' });
  });

  it('ignores a message that does not fit the protocol', async () => {
    await open({ turns: [turn('Kept')] });
    await chat.send({ kind: 'state', state: { turns: 'none' } } as never);
    await chat.send({ kind: 'text', text: ' as it was' });
    await textOf('.markdown').toEqual(['Kept as it was']);
  });

  it.each(['light', 'dark'] as const)('fits 170 pixels in the %s theme', async (theme) => {
    const reply = `1. See \`${'long_'.repeat(9)}\`\n\n\`\`\`js\nconst sum = (a, b) => a + b; // adds "two"\n\`\`\`\n\n|Device|Weights|Cache|\n|-|-:|-:|\n|CUDA0|3 GiB|1 GiB|`;
    const turns = [turn(reply, { notes: ['The context is full.'], tokensPerSecond: 41.26 })];
    await open({ turns, setup: { kind: 'offer' } }, { theme, width: 170, height: 900 });
    await textOf('.speed').toEqual(['41.3 tokens/s']);
    await saveScreenshot(chat.page, `chat-narrow-${theme}`);
    const widths = await chat.page.locator('html, .transcript').evaluateAll((all) => all.map((one) => one.scrollWidth));
    expect(Math.max(...widths)).toBeLessThanOrEqual(170);
  });
});
