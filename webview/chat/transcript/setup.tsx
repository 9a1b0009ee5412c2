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
      return <Offer found={setup.found} isWaiting={isWaiting} />;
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
          <Action label="Select Model…" message={selectModel} />
          {isWaiting && <Action label="Try Again" message={{ kind: 'retry' }} />}
          {isWaiting && <Action label="Take Back" message={{ kind: 'stop' }} />}
        </Notice>
      );
  }
}

function Offer({ found, isWaiting }: { found: string[]; isWaiting: boolean }): VNode {
  const select = { label: 'Select Model…', message: selectModel };
  const download = { label: 'Download Starter Model', message: { kind: 'download' } } as const;
  const use = { label: 'Use This Model', message: { kind: 'useFoundModel' } } as const;
  const [only] = found;
  const [text, actions] =
    only === undefined
      ? ['Download a small starter model from Hugging Face, or select a GGUF file that you have.', [download, select]]
      : found.length === 1
        ? [`${only} is already on this machine.`, [use, select]]
        : [`${found.length} models are already on this machine.`, [select, download]];
  return (
    <section class="card">
      <h2>Choose a model to start</h2>
      <p>
        {text}
        {isWaiting && ' Your message is sent as soon as the model is ready.'}
      </p>
      <div class="actions">
        {actions.map((action, index) => (
          <Action key={action.label} {...action} isPrimary={index === 0} />
        ))}
        <Action label="No Thanks" message={{ kind: 'dismissOffer' }} />
      </div>
    </section>
  );
}

function Action({ label, message, isPrimary }: { label: string; message: FromChat; isPrimary?: boolean }): VNode {
  return (
    <Button appearance={isPrimary ? 'primary' : 'secondary'} onClick={() => host.post(message)}>
      {label}
    </Button>
  );
}
