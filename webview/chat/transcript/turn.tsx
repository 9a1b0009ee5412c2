import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ChatTurn } from '../../../extension/protocol/chat-view';
import type { EditKeeper } from '../composer/use-draft';
import { Pager } from './pager';
import { Question } from './question';
import { QuestionEditor } from './question-editor';
import { Reply } from './reply';

interface Props {
  turn: ChatTurn;
  index: number;
  isLatest: boolean;
  isEditing: boolean;
  hasGraph: boolean;
  editKeeper: EditKeeper;
  onEdit: (turn: number | undefined) => void;
}

export function Turn({ turn, index, isLatest, isEditing, hasGraph, editKeeper, onEdit }: Props): VNode {
  const { question, attachments } = turn;
  return useMemo(
    () => (
      <>
        {isEditing ? (
          <QuestionEditor {...{ question, attachments, index, editKeeper }} onClose={() => onEdit(undefined)} />
        ) : (
          <Question {...{ question, attachments }} onEdit={() => onEdit(index)}>
            <Pager turn={index} message="question" {...turn.versions.question} />
          </Question>
        )}
        <Reply {...{ turn, index, isLatest, hasGraph }} onEdit={() => onEdit(index)} />
      </>
    ),
    [turn, index, isLatest, isEditing, hasGraph],
  );
}
