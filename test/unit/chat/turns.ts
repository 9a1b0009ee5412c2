import type { Turn } from '../../../extension/chat/turn';

export function turn(question: string, changes: Partial<Turn> = {}): Turn {
  return { question, attachments: [], reasoning: '', reply: 'Yes.', ending: { kind: 'cancelled' }, ...changes };
}
