import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { View } from './use-view';

const activityTexts = { loading: 'Loading the model.', reading: 'Reading.', writing: 'Writing the reply.' };

/** Tells a screen reader what the model is doing, and then its reply: whole, and not a token at a time. */
export function Announcer({ view: { activity, last, opening } }: { view: View }): VNode {
  const watched = useRef<number | undefined>(undefined);
  if (activity) watched.current = activity.kind === 'loading' ? undefined : opening;
  const outcome = last && watched.current === opening ? [last.reply, ...last.notes].join(' ') : '';
  return (
    <div class="screen-reader-only" role="status">
      {activity ? activityTexts[activity.kind] : outcome}
    </div>
  );
}
