import type { VNode } from 'preact';
import { Icon } from '../../common/icon';
import { Button } from '../../common/toolkit';

export interface Status {
  text: string;
  isError: boolean;
}

/** Fills the page when it is alone, and is a strip above the graph otherwise. */
export function Notice({ status: { text, isError }, onRetry }: { status: Status; onRetry: () => void }): VNode {
  return (
    <div class={isError ? 'notice error' : 'notice'}>
      <Icon name={isError ? 'error' : 'info'} />
      <p role={isError ? 'alert' : 'status'}>{text}</p>
      {isError && (
        <Button appearance="secondary" onClick={onRetry}>
          Try again
        </Button>
      )}
    </div>
  );
}
