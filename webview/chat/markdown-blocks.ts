import DOMPurify from 'dompurify';
import highlighter from 'highlight.js/lib/common';
import MarkdownIt, { type Token } from 'markdown-it';

/** A top-level paragraph, list, table or the like. */
export interface MarkdownBlock {
  source: string;
  /** HTML that runs nothing and loads nothing. */
  render: () => string;
}

export function parseBlocks(source: string): MarkdownBlock[] {
  const lines = source.split(/\r\n?|\n/);
  const blocks: Token[][] = [];
  for (const token of markdown.parse(source, {})) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)?.push(token);
  }
  return blocks.map((tokens) => ({
    source: lines.slice(...(tokens[0]?.map ?? [])).join('\n'),
    render: () => DOMPurify.sanitize(markdown.renderer.render(tokens, markdown.options, {}), sanitizing),
  }));
}

const webLink = /^(https?|mailto):/i;

/** A second guard: the parser already escapes raw HTML, and makes no images and no other links. */
const sanitizing = { USE_PROFILES: { html: true }, FORBID_TAGS: ['img', 'style'], FORBID_ATTR: ['style'] };

const markdown = new MarkdownIt({ html: false, breaks: true });
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;

markdown.validateLink = (url) => webLink.test(url);
rules.image = (tokens, index) => escapeHtml(`[image: ${tokens[index]?.content ?? ''}]`);
rules.fence = rules.code_block = (tokens, index) => codeBlock(tokens[index]?.content ?? '', tokens[index]?.info ?? '');
// The content policy refuses the inline style with which the parser aligns a cell.
rules.th_open = rules.td_open = (tokens, index) => {
  const alignment = /left|center|right/.exec(String(tokens[index]?.attrGet('style')))?.[0] ?? 'left';
  return `<${tokens[index]?.tag ?? 'td'} align="${alignment}">`;
};

function codeBlock(code: string, info: string): string {
  const [language = ''] = info.trim().split(/\s/);
  const html = highlighter.getLanguage(language) ? highlighter.highlight(code, { language }).value : escapeHtml(code);
  return `<div class="code-block">
    <header class="muted">
      <span>${escapeHtml(language)}</span>
      <button class="codicon codicon-copy" title="Copy code" aria-label="Copy code"></button>
    </header>
    <pre tabindex="0"><code>${html}</code></pre>
  </div>`;
}
