import type { Disposable } from '../../base/disposable';
import { EngineSource, type EnginePorts } from './engine-source';

/** Calls `show` when a load or a step has failed at a node. A missing file or a long prompt has none to show. */
export function onFailedNode(ports: EnginePorts, show: () => void): Disposable {
  let lastMessage: string | undefined;
  return ports.monitor.failed.listen((message, kind) => {
    // Completion fails again at every key, and asking an engine that has stopped would start it again.
    if (message === lastMessage || kind === 'stopped') return;
    lastMessage = message;
    new EngineSource(ports)
      .fetch(() => undefined)
      .then(
        (snapshot) => typeof snapshot !== 'string' && snapshot.failure?.node !== undefined && show(),
        () => undefined, // The first failure has been reported, and this is the same one again.
      );
  });
}
