import { useLayoutEffect, useRef } from 'preact/hooks';
import { toChatSchema, type ChatCommand, type FromChat, type ToChat } from '../../extension/protocol/chat-view';
import { connectToHost } from '../common/host';

export const host = connectToHost<ToChat, FromChat>(toChatSchema);

export const runCommand = (command: ChatCommand): void => host.post({ kind: 'command', command });

/** Hears the extension's messages of one kind, for as long as the component is shown. */
export function useMessage<Kind extends ToChat['kind']>(
  kind: Kind,
  listener: (message: ToChat & { kind: Kind }) => void,
): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(
    () =>
      host.listen((message) => {
        if (message.kind === kind) latest.current(message as ToChat & { kind: Kind });
      }),
    [kind],
  );
}
