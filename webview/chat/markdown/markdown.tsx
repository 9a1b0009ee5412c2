import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { parseBlocks, type MarkdownBlock } from './blocks';
import { TurnIndex } from './code-block';
import './markdown.css';

/** Rendered block by block: while a reply grows, only its last block is redone, and a selection above it stays. */
export function Markdown({ source, turn }: { source: string; turn: number }): VNode {
  const blocks = useMemo(() => parseBlocks(source).map((block, index) => <Block key={index} {...block} />), [source]);
  return (
    <TurnIndex value={turn}>
      <div class="markdown">{blocks}</div>
    </TurnIndex>
  );
}

function Block({ source, render }: MarkdownBlock): VNode {
  return useMemo(() => <>{render()}</>, [source]);
}
