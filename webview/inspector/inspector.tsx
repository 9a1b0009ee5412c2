import type { VNode } from 'preact';
import { useEffect, useReducer } from 'preact/hooks';
import type { ToInspector } from '../../extension/protocol/inspector-view';
import { host } from './host';
import { Notice, type Status } from './panels/notice';
import { findDamage } from './step/damage';
import { Step } from './step/step';
import { Workspace } from './workspace';

interface Feed {
  step?: Step;
  status?: Status;
}

export function Inspector(): VNode {
  const [{ step, status }, receive] = useReducer(reduce, { status: { text: 'Loading the graph…', isError: false } });
  useEffect(() => {
    const stopListening = host.listen(receive);
    host.post({ kind: 'ready' });
    return stopListening;
  }, []);

  const refresh = (): void => host.post({ kind: 'refresh' });
  return (
    <main class="inspector">
      {status && <Notice status={status} onRetry={refresh} />}
      {step && <Workspace step={step} onRefresh={refresh} />}
    </main>
  );
}

/** A status leaves the last good graph in view, and with it the user's place. */
function reduce(feed: Feed, message: ToInspector): Feed {
  if (message.kind === 'status') return { ...feed, status: message };
  const { snapshot } = message;
  const damage = findDamage(snapshot);
  if (damage) return { ...feed, status: { text: `The snapshot is damaged: ${damage}.`, isError: true } };
  if (snapshot.nodes.length > 0) return { step: new Step(snapshot) };
  return { status: { text: 'This step has no nodes. Send a chat message to run one.', isError: false } };
}
