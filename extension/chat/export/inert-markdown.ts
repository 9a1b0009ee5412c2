import MarkdownIt, { type Token } from 'markdown-it';
import { widenOuterFences } from '../../base/fences';
import { fenced } from '../quoting';

const asThePanel = new MarkdownIt({ html: false });
const asAnyViewer = new MarkdownIt({ html: true });
asAnyViewer.validateLink = () => true;

/**
 * A model's Markdown, made safe for viewers that are more trusting than the panel. It has no raw HTML, no image and
 * no link but to the web, and it leaves nothing open or defined that would affect the text after it.
 */
export function inertMarkdown(reply: string): string {
  const source = widenOuterFences(reply);
  const lines = source.split(/\r\n?|\n/);
  const blocks: string[] = [];
  let next = 0;
  const takeUpTo = (end: number): void => {
    const block = lines.slice(next, end).join('\n');
    if (block.trim() !== '') blocks.push([block, escapeMarkup(block)].find(isInert) ?? fenced(block));
    next = end;
  };
  for (const { level, map, type, content, info } of asThePanel.parse(source, {})) {
    if (level > 0 || !map) continue;
    takeUpTo(map[0]);
    if (type === 'fence' || type === 'code_block') {
      blocks.push(fenced(content, info.trim()));
      next = map[1];
    } else takeUpTo(map[1]);
  }
  takeUpTo(lines.length);
  return blocks.map((block) => block.replace(/\n+$/, '')).join('\n\n');
}

/** Spares code spans and links to the web. It is a guess, which `isInert` checks. */
function escapeMarkup(block: string): string {
  const spared = /(`+)[^`]+\1|\\.|(?<!!)\[[^[\]<]*\]\(https?:[^\s)<]*\)/;
  return block.replace(new RegExp(`${spared.source}|[<[]`, 'g'), (match) => (match.length > 1 ? match : `\\${match}`));
}

function isInert(block: string): boolean {
  const definitions = {};
  return !asAnyViewer.parse(block, definitions).some(isActive) && Object.keys(definitions).length === 0;
}

function isActive(token: Token): boolean {
  if (token.type === 'link_open') return !/^(https?|mailto):/i.test(String(token.attrGet('href')));
  return /^(html_|image)/.test(token.type) || (token.children ?? []).some(isActive);
}
