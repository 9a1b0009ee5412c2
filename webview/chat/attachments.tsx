import type { VNode } from 'preact';
import type { ChatAttachment } from '../../extension/protocol/chat-view';
import { Icon } from '../common/icon';
import { Tool } from './tool';

const icons = { selection: 'selection', file: 'file-code', problems: 'warning', image: 'file-media' };
const privateHint = 'private: neither saved nor exported';

interface Props {
  attachments: ChatAttachment[];
  onRemove?: (index: number) => void;
}

export function Attachments({ attachments, onRemove }: Props): VNode | null {
  if (attachments.length === 0) return null;
  return (
    <ul class="attachments" aria-label="Attachments">
      {attachments.map(({ kind, name, isPrivate, preview }, index) => (
        <li key={index} title={isPrivate ? `${name} (${privateHint})` : name}>
          {preview !== null && <img src={preview} alt="" />}
          {(preview === null || isPrivate) && <Icon name={isPrivate ? 'lock' : icons[kind]} />}
          <span class="name">{name.slice(name.lastIndexOf('/') + 1)}</span>
          {isPrivate && <span class="screen-reader-only">{privateHint}</span>}
          {onRemove && <Tool icon="close" label={`Remove ${name}`} onClick={() => onRemove(index)} />}
        </li>
      ))}
    </ul>
  );
}
