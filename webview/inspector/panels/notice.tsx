import type { ComponentChildren, VNode } from 'preact';
import { Icon } from '../../common/icon';
import { Button, IconButton } from '../../common/toolkit';

interface Props {
  /** Also the name of its icon. */
  tone: 'info' | 'pass' | 'error';
  action?: { label: string; run: () => void };
  onDismiss?: () => void;
  children: ComponentChildren;
}

/** Fills the page when there is no graph, and is a strip above the graph otherwise. */
export function Notice({ tone, action, onDismiss, children }: Props): VNode {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={tone} />
      <p role={tone === 'error' ? 'alert' : 'status'}>{children}</p>
      {action && (
        <Button appearance="secondary" onClick={action.run}>
          {action.label}
        </Button>
      )}
      {onDismiss && <IconButton icon="close" label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}
