import type { Snapshot, SnapshotFailure } from '../../protocol/snapshot';

/**
 * Completes a failure with the node and the device that its message names first. An error crosses ggml and llama.cpp
 * as a line of their log, so those names are all that is left of where it happened.
 */
export function blame(failure: SnapshotFailure, step: Pick<Snapshot, 'nodes' | 'devices'>): SnapshotFailure {
  // A tied output head has the name of the embedding on the host, and only the head can fail on a device.
  const onDevices = step.nodes.filter(({ split }) => split.kind !== 'host');
  return {
    message: failure.message,
    node: failure.node ?? onDevices[firstNamed(failure.message, onDevices) ?? -1]?.id,
    device: failure.device ?? firstNamed(failure.message, step.devices),
  };
}

/** Of `Qcur-0` and `Qcur-0 (view)` the longer wins, and of two namesakes the earlier. */
function firstNamed(message: string, items: { name: string }[]): number | undefined {
  const mentions = items
    .map(({ name }, index) => ({ index, length: name.length, position: findWord(message, name) }))
    .filter(({ position }) => position >= 0);
  return mentions.sort((a, b) => a.position - b.position || b.length - a.length)[0]?.index;
}

function findWord(text: string, word: string): number {
  if (word.trim() === '' || !text.includes(word)) return -1;
  const literal = word.replace(/[^\w ]/g, '\\$&');
  return text.search(new RegExp(`(?<![^ (])${literal}(?=[.,:)]*( |$))`));
}
