import type { VNode } from 'preact';
import { formatInteger } from '../../../extension/base/text';
import type { ChatState } from '../../../extension/protocol/chat-view';
import { Icon } from '../../common/icon';
import { runCommand } from '../host';

/** The engine keeps a quarter of the context for the reply, so from here on it leaves old messages out. */
const fullFraction = 0.75;

/** The model and the devices in use, each of which opens its picker, and how full the context is. */
export function ModelBar({ model, context }: Pick<ChatState, 'model' | 'context'>): VNode {
  return (
    <footer class="model-bar muted">
      <button
        title={model ? `Select Model (now ${model.name})` : 'Select Model'}
        onClick={() => runCommand('selectModel')}
      >
        <Icon name="package" />
        <span>{model?.name ?? 'No model'}</span>
      </button>
      {model && (
        <button title="Select Devices" onClick={() => runCommand('selectDevices')}>
          <Icon name="chip" />
          <span>{model.devices}</span>
        </button>
      )}
      {context && <ContextMeter {...context} />}
    </footer>
  );
}

function ContextMeter({ usedTokens, size, omittedTurns }: NonNullable<ChatState['context']>): VNode {
  const fraction = Math.min(1, usedTokens / size);
  const text = `${formatInteger(usedTokens)} of ${formatInteger(size)} tokens`;
  return (
    <div
      class={fraction >= fullFraction || omittedTurns > 0 ? 'context-meter full' : 'context-meter'}
      role="meter"
      title={`Context: ${text}`}
      aria-label="Context"
      aria-valuenow={usedTokens}
      aria-valuemax={size}
      aria-valuetext={text}
    >
      <svg viewBox="0 0 14 14">
        <circle cx="7" cy="7" r="5.5" />
        <circle cx="7" cy="7" r="5.5" pathLength="1" stroke-dasharray={`${fraction} 1`} />
      </svg>
      {Math.ceil(100 * fraction)}%
    </div>
  );
}
