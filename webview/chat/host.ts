import { toChatSchema, type FromChat, type ToChat } from '../../extension/protocol/chat-view';
import { connectToHost } from '../common/host';

export const host = connectToHost<ToChat, FromChat>(toChatSchema);
