import type { ComponentChildren, VNode } from 'preact';
import { Icon } from '../common/icon';

interface Props {
  kind: 'info' | 'error';
  text: string;
  /** Buttons. */
  children?: ComponentChildren;
}

export function Notice({ kind, text, children }: Props): VNode {
  return (
    <div class={`notice ${kind}`}>
      <Icon name={kind} />
      <p role={kind === 'error' ? 'alert' : undefined}>{text}</p>
      {children && <div class="actions">{children}</div>}
    </div>
  );
}
