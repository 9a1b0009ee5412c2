import type { VNode } from 'preact';
import type { ChatSetup, FromChat } from '../../../extension/protocol/chat-view';
import { Button } from '../../common/toolkit';
import { host } from '../host';
import { Notice } from '../notice';
import { Progress } from './progress';

const selectModel: FromChat = { kind: 'command', command: 'selectModel' };

/** `isWaiting`: a question is held up by this. */
export function Setup({ setup, isWaiting }: { setup: ChatSetup; isWaiting: boolean }): VNode {
  switch (setup.kind) {
    case 'offer':
      return (
        <section class="card">
          <h2>Get a model to start</h2>
          <p>
            Download a small starter model from Hugging Face, or select a GGUF file that you have.
            {isWaiting && ' Your message is sent as soon as the model is ready.'}
          </p>
          <div class="actions">
            <Action label="Download Starter Model" message={{ kind: 'download' }} isPrimary />
            <Action label="Select Model…" message={selectModel} />
            <Action label="No Thanks" message={{ kind: 'dismissOffer' }} />
          </div>
        </section>
      );
    case 'downloading':
      return (
        <section class="card">
          <Progress label={setup.text} fraction={setup.fraction} />
          <div class="actions">
            <Action label="Cancel" message={{ kind: 'cancelDownload' }} />
          </div>
        </section>
      );
    case 'downloadFailed':
      return (
        <Notice kind="error" text={setup.text}>
          <Action label="Try Again" message={{ kind: 'download' }} isPrimary />
          <Action label="Select Model…" message={selectModel} />
        </Notice>
      );
    case 'noModel':
      return (
        <Notice kind="info" text="No model is selected. Your message is sent as soon as one is.">
          <Action label="Select Model…" message={selectModel} isPrimary />
        </Notice>
      );
    case 'problem':
      return (
        <Notice kind="error" text={setup.text}>
          <Action label="Open Settings" message={{ kind: 'command', command: 'openSettings' }} isPrimary />
          {isWaiting && <Action label="Try Again" message={{ kind: 'retry' }} />}
          {isWaiting && <Action label="Take Back" message={{ kind: 'stop' }} />}
        </Notice>
      );
  }
}

function Action({ label, message, isPrimary }: { label: string; message: FromChat; isPrimary?: boolean }): VNode {
  return (
    <Button appearance={isPrimary ? 'primary' : 'secondary'} onClick={() => host.post(message)}>
      {label}
    </Button>
  );
}
