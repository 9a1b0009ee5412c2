import { Fragment, type VNode } from 'preact';
import type { ChatActivity, ChatState } from '../../extension/protocol/chat-view';
import { Notice } from './notice';
import { Progress } from './progress';
import { Setup } from './setup';
import { Question, Turn } from './turn';
import { useFollowEnd } from './use-follow-end';

export function Transcript({ state }: { state: ChatState }): VNode {
  const { turns, waiting, activity, setup, announcement } = state;
  const questions = turns.length + (waiting === null ? 0 : 1);
  const scroller = useFollowEnd<HTMLDivElement>(questions);
  const announcementAfter = (count: number): VNode | false =>
    announcement?.afterTurns === count && <Notice kind="info" text={announcement.text} />;

  return (
    <div
      class="transcript"
      role="log"
      aria-label="Conversation"
      aria-busy={activity !== null}
      tabIndex={0}
      {...scroller}
    >
      {questions === 0 && !setup && !announcement && <Welcome />}
      {announcementAfter(0)}
      {turns.map((turn, index) => (
        <Fragment key={index}>
          <Turn turn={turn} canRetry={index === questions - 1} />
          {announcementAfter(index + 1)}
        </Fragment>
      ))}
      {waiting !== null && <Question text={waiting} />}
      {activity && <Activity activity={activity} />}
      {setup && <Setup setup={setup} isWaiting={waiting !== null} />}
    </div>
  );
}

function Welcome(): VNode {
  return <p class="welcome muted">Ask about code, or anything else. The model runs on your own hardware.</p>;
}

function Activity({ activity }: { activity: ChatActivity }): VNode | null {
  if (activity.kind === 'writing') return null;
  const label = activity.kind === 'loading' ? 'Loading the model…' : 'Reading the conversation…';
  return <Progress label={label} fraction={activity.fraction} />;
}
