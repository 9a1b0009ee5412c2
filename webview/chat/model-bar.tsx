import type { VNode } from 'preact';
import type { ChatState } from '../../extension/protocol/chat-view';
import { Icon } from '../common/icon';
import { host } from './host';

/** The model and the devices in use. Each opens its picker. */
export function ModelBar({ model }: Pick<ChatState, 'model'>): VNode {
  return (
    <footer class="model-bar">
      <button title="Select Model" onClick={() => host.post({ kind: 'command', command: 'selectModel' })}>
        <Icon name="package" />
        <span>{model?.name ?? 'No model'}</span>
      </button>
      {model && (
        <button title="Select Devices" onClick={() => host.post({ kind: 'command', command: 'selectDevices' })}>
          <Icon name="chip" />
          <span>{model.devices}</span>
        </button>
      )}
    </footer>
  );
}
