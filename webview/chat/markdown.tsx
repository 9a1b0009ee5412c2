import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { host } from './host';
import { parseBlocks, type MarkdownBlock } from './markdown-blocks';
import './markdown.css';

const copiedMs = 1500;

/** Rendered block by block: while a reply grows, only its last block is redone, and a selection above it stays. */
export function Markdown({ source }: { source: string }): VNode {
  const blocks = useMemo(() => parseBlocks(source).map((block, index) => <Block key={index} {...block} />), [source]);
  return (
    <div class="markdown" onClick={copyIfAsked}>
      {blocks}
    </div>
  );
}

function Block({ source, render }: MarkdownBlock): VNode {
  const html = useMemo(render, [source]);
  return <div dangerouslySetInnerHTML={{ __html: html }} />;
}

function copyIfAsked({ target }: MouseEvent): void {
  if (!(target instanceof HTMLButtonElement)) return;
  const code = target.closest('.code-block')?.querySelector('code')?.textContent ?? '';
  host.post({ kind: 'copy', text: code.replace(/\n$/, '') });
  target.classList.replace('codicon-copy', 'codicon-check');
  setTimeout(() => target.classList.replace('codicon-check', 'codicon-copy'), copiedMs);
}
