import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { MessageKind, VersionPlace } from '../../../extension/protocol/chat-view';
import { Tool } from '../tool';
import { Paging, pagerId } from './use-paging';

interface Props extends VersionPlace {
  turn: number;
  message: MessageKind;
}

const steps: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** Pages through the versions of a message, if it has several. */
export function Pager({ turn, message, index, count }: Props): VNode | null {
  const { isLocked, page } = useContext(Paging);
  if (count < 2) return null;

  const canGo = (step: number): boolean => !isLocked && index + step >= 0 && index + step < count;
  const go = (step: number): void => {
    if (canGo(step)) page({ turn, message, index }, step);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = steps[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(step);
  };
  const place = `version ${index + 1} of ${count}`;
  return (
    <div
      id={pagerId({ turn, message, index })}
      class="pager"
      role="group"
      aria-label={`This ${message}: ${place}`}
      onKeyDown={onKeyDown}
    >
      <Tool
        icon="chevron-left"
        label={`Previous version of the ${message}`}
        aria-disabled={!canGo(-1)}
        onClick={() => go(-1)}
      />
      <span aria-hidden>
        {index + 1}/{count}
      </span>
      <Tool
        icon="chevron-right"
        label={`Next version of the ${message}`}
        aria-disabled={!canGo(1)}
        onClick={() => go(1)}
      />
    </div>
  );
}
