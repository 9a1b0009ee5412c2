import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { formatBytes } from '../../../extension/protocol/bytes';
import { formatShape, type SnapshotCollective, type SnapshotNode } from '../../../extension/protocol/snapshot';
import { IconButton } from '../../common/toolkit';
import { formatName, formatOperation, formatState } from '../step/format';
import type { Role } from '../step/roles';
import type { Step } from '../step/step';
import { Shards } from './shards';
import './side-panel.css';
import { Glyph } from './symbols';

interface Props {
  step: Step;
  node: SnapshotNode;
  showsViews: boolean;
  onChoose: (key: string) => void;
  onClose: () => void;
}

const whyNotDrawn: Partial<Record<Role, string>> = {
  view: 'Views are folded, so the graph highlights its source.',
  auxiliary: 'Masks, positions and indices are not drawn. The graph highlights its first user.',
  idle: 'Not drawn, as this step does not compute it.',
};

/** All that the snapshot says of one node. */
export function Details({ step, node, showsViews, onChoose, onClose }: Props): VNode {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    panel.current?.scrollTo(0, 0);
  }, [step.keyOf(node)]);

  // The link is about to be replaced, and the focus would be lost with it.
  const follow = (key: string): void => {
    onChoose(key);
    panel.current?.focus();
  };
  const links = (title: string, nodes: SnapshotNode[]): VNode => (
    <Links title={title} nodes={nodes} step={step} onFollow={follow} />
  );
  const collectives = step.exchangesOf(node).map(({ collective }) => collective);
  const note = step.hasCard(node, showsViews) ? undefined : whyNotDrawn[step.roleOf(node)];

  return (
    <aside
      ref={panel}
      class="side-panel details"
      aria-label="Selected node"
      tabindex={-1}
      onKeyDown={({ key }) => key === 'Escape' && onClose()}
    >
      <div class="title">
        <h2>{formatName(node)}</h2>
        <IconButton icon="close" label="Clear the selection" onClick={onClose} />
      </div>
      {note && <p class="muted">{note}</p>}
      <dl class="pairs">
        <Pair term="Operation">
          <code>{formatOperation(node)}</code>{' '}
          <span class="muted">· {`${step.sectionOf(node).key} · #${node.id}`}</span>
        </Pair>
        <Pair term="Shape">
          <code>{`${formatShape(node.shape)} ${node.type}`}</code>
        </Pair>
        <Pair term="As computed">
          <Glyph kind={node.split.kind} /> {formatState(node)}
          {formatPeriod(node)}
        </Pair>
        {node.split.kind === 'partial' && (
          <Pair term="After reduction">
            <Glyph kind="mirrored" /> mirrored
            {collectives.length === 0 && <span class="muted">, further on</span>}
          </Pair>
        )}
        <Pair term="Rule">{node.split.rule}</Pair>
      </dl>
      {collectives.map((collective, index) => (
        <Collective key={index} {...collective} />
      ))}
      <Shards step={step} node={node} />
      {links('View of', node.viewOf === null ? [] : [step.node(node.viewOf)])}
      {links('Sources', step.sourcesOf(node))}
      {links('Used by', step.usersOf(node))}
    </aside>
  );
}

/** Empty unless the ranges repeat, as those of a fused QKV matrix do. */
function formatPeriod({ split: { axis, period }, shape }: SnapshotNode): string {
  const extent = axis === undefined ? shape.reduce((product, next) => product * next, 1) : shape[axis];
  return period === undefined || period === extent ? '' : `, repeating every ${period}`;
}

function Pair({ term, children }: { term: string; children: ComponentChildren }): VNode {
  return (
    <div>
      <dt>{term}</dt>
      <dd>{children}</dd>
    </div>
  );
}

function Collective({ kind, bytes, reason, fallback }: SnapshotCollective): VNode {
  return (
    <p class={fallback ? 'exchange fallback' : 'exchange'}>
      <strong>
        <Glyph kind={fallback ? 'fallback' : 'collective'} /> {fallback ? `${kind} fallback` : kind}
      </strong>{' '}
      · {formatBytes(bytes)}
      <br />
      {reason}
    </p>
  );
}

interface LinksProps {
  title: string;
  nodes: SnapshotNode[];
  step: Step;
  onFollow: (key: string) => void;
}

function Links({ title, nodes, step, onFollow }: LinksProps): VNode | null {
  if (nodes.length === 0) return null;
  const isReduced = (node: SnapshotNode): boolean => node.split.kind === 'partial' && step.exchangesOf(node).length > 0;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ul class="links">
        {nodes.map((node, index) => (
          <li key={index}>
            <button type="button" onClick={() => onFollow(step.keyOf(node))}>
              {formatName(node)}
            </button>
            <span>
              <Glyph kind={node.split.kind} /> {formatState(node)}
              {isReduced(node) && ' → mirrored'}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
