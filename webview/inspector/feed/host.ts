import * as z from 'zod';
import { toInspectorSchema, type FromInspector } from '../../../extension/protocol/inspector-view';
import { connectToHost } from '../../common/host';

/** A snapshot is left for `readSnapshot` to check, which does not hold up the page and tells the user what is wrong. */
const messageSchema = z.union([
  z.object({ kind: z.literal('snapshot'), snapshot: z.unknown() }),
  z.object({ kind: z.literal('comparison'), name: z.string(), snapshot: z.unknown() }),
  toInspectorSchema,
]);

export type Message = z.infer<typeof messageSchema>;

export const host = connectToHost<Message, FromInspector>(messageSchema);
