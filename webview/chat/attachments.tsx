import type { VNode } from 'preact';
import type { ChatAttachment } from '../../extension/protocol/chat-view';
import { Icon } from '../common/icon';
import { Tool } from './tool';

const icons = { selection: 'selection', file: 'file-code', problems: 'warning', image: 'file-media' };
const privateHint = 'private: neither saved nor exported';
const nameOnlyHint = 'private, so it was not saved: the model no longer sees it';

interface Props {
  attachments: ChatAttachment[];
  onRemove?: (index: number) => void;
}

export function Attachments({ attachments, onRemove }: Props): VNode | null {
  if (attachments.length === 0) return null;
  return (
    <ul class="attachments" aria-label="Attachments">
      {attachments.map((attachment, index) => (
        <Chip key={index} {...attachment} onRemove={onRemove && (() => onRemove(index))} />
      ))}
    </ul>
  );
}

function Chip({
  kind,
  name,
  isPrivate,
  isNameOnly,
  preview,
  onRemove,
}: ChatAttachment & { onRemove?: () => void }): VNode {
  const hint = isNameOnly ? nameOnlyHint : privateHint;
  return (
    <li class={isNameOnly ? 'name-only' : undefined} title={isPrivate ? `${name} (${hint})` : name}>
      {preview !== null && <img src={preview} alt="" />}
      {(preview === null || isPrivate) && <Icon name={isPrivate ? 'lock' : icons[kind]} />}
      <span class="name">{name.slice(name.lastIndexOf('/') + 1)}</span>
      {isNameOnly && (
        <span class="state" aria-hidden>
          not kept
        </span>
      )}
      {isPrivate && <span class="screen-reader-only">{hint}</span>}
      {onRemove && <Tool icon="close" label={`Remove ${name}`} onClick={onRemove} />}
    </li>
  );
}
