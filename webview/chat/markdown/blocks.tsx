import MarkdownIt, { type Token } from 'markdown-it';
import { h, type ComponentChild } from 'preact';
import { widenOuterFences } from '../../../extension/base/fences';
import { CodeBlock } from './code-block';

/** A top-level paragraph, list, table or the like. */
export interface MarkdownBlock {
  source: string;
  /** Elements are made from the parser's tokens, never from HTML, so nothing in a reply can run or load. */
  render: () => ComponentChild[];
}

const parser = new MarkdownIt({ html: false, breaks: true });
parser.validateLink = (url) => /^(https?|mailto):/i.test(url);

export function parseBlocks(reply: string): MarkdownBlock[] {
  const source = widenOuterFences(reply);
  const lines = source.split('\n');
  const blocks: Token[][] = [];
  for (const token of parser.parse(source, {})) {
    if (token.level === 0 && token.nesting >= 0) blocks.push([]);
    blocks.at(-1)?.push(token);
  }
  return blocks.map((tokens) => ({
    source: lines.slice(...(tokens[0]?.map ?? [])).join('\n'),
    render: () => nodesOf(tokens.values()),
  }));
}

/** Takes tokens up to the one that closes the element that they are in. */
function nodesOf(tokens: Iterator<Token, undefined>): ComponentChild[] {
  const nodes: ComponentChild[] = [];
  for (let token = tokens.next().value; token && token.nesting >= 0; token = tokens.next().value) {
    nodes.push(token.nesting > 0 ? elementOf(token, nodesOf(tokens)) : leafOf(token));
  }
  return nodes;
}

function elementOf(token: Token, children: ComponentChild[]): ComponentChild {
  const attribute = (name: string): string => String(token.attrGet(name) ?? '');
  switch (token.type) {
    case 'link_open':
      return (
        <a href={attribute('href')} title={attribute('href')}>
          {children}
        </a>
      );
    case 'ordered_list_open':
      return <ol start={Number(attribute('start') || 1)}>{children}</ol>;
    case 'heading_open':
      // Below the heading of the message, by which a screen reader moves through the conversation.
      return h(`h${Math.min(6, token.markup.length + 2)}`, null, children);
    case 'th_open':
    case 'td_open':
      return h(token.tag, { class: /center|right/.exec(attribute('style'))?.[0] }, children);
    default:
      return token.hidden ? children : h(token.tag, null, children);
  }
}

function leafOf({ type, content, info, children }: Token): ComponentChild {
  switch (type) {
    case 'inline':
      return nodesOf((children ?? []).values());
    case 'fence':
    case 'code_block':
      return <CodeBlock code={content.replace(/\n$/, '')} language={/\S*/.exec(info.trim())?.[0] ?? ''} />;
    case 'code_inline':
      return <code>{content}</code>;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    case 'image':
      return `[image: ${content}]`;
    default:
      return content;
  }
}
