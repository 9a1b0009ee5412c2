import type { VNode } from 'preact';
import type { ChatState } from '../../extension/protocol/chat-view';
import { Button } from '../common/toolkit';
import { host, runCommand } from './host';
import { Notice } from './notice';
import { Tool } from './tool';

/** What needs the user's attention, wherever in the transcript they are. */
export function Banners({ state: { notice, saveFailure, proposal } }: { state: ChatState }): VNode {
  return (
    <div class="banners" aria-live="polite">
      {saveFailure !== null && (
        <Notice kind="error" text={saveFailure}>
          <Button onClick={() => host.post({ kind: 'save' })}>Save Again</Button>
          <Button appearance="secondary" onClick={() => runCommand('exportChat')}>
            Export…
          </Button>
        </Notice>
      )}
      {proposal !== null && (
        <Notice kind="info" icon="diff" text={`A change to ${proposal} waits in the diff.`}>
          <Button onClick={() => runCommand('acceptChange')}>Accept</Button>
          <Button appearance="secondary" onClick={() => runCommand('discardChange')}>
            Discard
          </Button>
        </Notice>
      )}
      {notice && (
        <div class="dismissible">
          <Notice {...notice} />
          <Tool icon="close" label="Dismiss" onClick={() => host.post({ kind: 'dismissNotice' })} />
        </div>
      )}
    </div>
  );
}
