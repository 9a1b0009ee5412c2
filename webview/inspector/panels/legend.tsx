import type { VNode } from 'preact';
import { keyHelp } from '../keyboard';
import { stateKinds, type StateKind } from '../step/format';
import './side-panel.css';
import { Glyph, SampleBar } from './symbols';

const meanings: Record<StateKind, string> = {
  split: 'A part on each device',
  mirrored: 'A copy on each device',
  partial: 'A summand on each',
  host: 'In host memory',
};

/** Fills the side panel while nothing is selected. In a narrow column it appears only when wanted. */
export function Legend({ isWanted }: { isWanted: boolean }): VNode {
  return (
    <aside class={isWanted ? 'side-panel legend' : 'side-panel legend optional'} aria-label="Legend">
      <h3>Split states</h3>
      <dl>
        {stateKinds.map((kind) => (
          <div key={kind}>
            <dt>
              <Glyph kind={kind} /> {kind}
            </dt>
            <dd>{meanings[kind]}</dd>
            <dd class="sample">
              <SampleBar kind={kind} />
            </dd>
          </div>
        ))}
      </dl>
      <p class="muted">
        A bar has a colour for each device, in proportion to its slice. <code>b0</code> is the buffer that owns the
        slice. Weights and caches are chips on the operation that uses them, and a dotted line leads from the write of a
        cache to its next use.
      </p>

      <h3>Between devices</h3>
      <dl>
        <div>
          <dt>
            <Glyph kind="collective" /> collective
          </dt>
          <dd>An all-reduce adds up summands; an all-gather joins parts. Both give a mirrored value.</dd>
        </div>
        <div>
          <dt>
            <Glyph kind="fallback" /> fallback
          </dt>
          <dd>No rule fitted the split, so the value was gathered: correct, but slow.</dd>
        </div>
      </dl>

      <h3>Keys</h3>
      <dl class="pairs">
        {keyHelp.map(([keys, action]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{action}</dd>
          </div>
        ))}
      </dl>
    </aside>
  );
}
