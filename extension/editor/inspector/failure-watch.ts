import { type ErrorData } from '../../errors/catalogue';
import { isDeepStrictEqual } from 'node:util';
import type { Disposable } from '../../base/disposable';
import { EngineSource, type EnginePorts } from './engine-source';

/** Calls `show` when a load or a step has failed at a node. A missing file or a long prompt has none to show. */
export function onFailedNode(ports: EnginePorts, show: () => void): Disposable {
  let last: ErrorData | undefined;
  return ports.monitor.failed.listen((error, kind) => {
    // Completion fails again at every key, and asking an engine that has stopped would start it again.
    if (isDeepStrictEqual(error, last) || kind === 'stopped') return;
    last = error;
    new EngineSource(ports)
      .fetch(() => undefined)
      .then(
        (snapshot) => typeof snapshot !== 'string' && snapshot.failure?.node !== undefined && show(),
        () => undefined, // The first failure has been reported, and this is the same one again.
      );
  });
}
