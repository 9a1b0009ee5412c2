import type { SnapshotNode } from '../../../extension/protocol/snapshot';

export type StateKind = SnapshotNode['split']['kind'];

export const stateKinds: readonly StateKind[] = ['split', 'mirrored', 'partial', 'host'];

/** Innermost first, without the trailing ones. */
export function formatState({ split: { kind, axis }, shards }: SnapshotNode): string {
  if (kind === 'split') return axis === undefined ? 'split, flat' : `split, axis ${axis}`;
  return kind === 'mirrored' && shards.length === 1 ? 'mirrored, 1 copy' : kind;
}

/** ggml's `NONE` says little: such a node is given to the step, or is a copy or a view of one from elsewhere. */
export function formatOperation({ op, sources, viewOf }: SnapshotNode): string {
  if (op !== 'NONE') return op;
  if (viewOf !== null) return 'view';
  return sources.length > 0 ? 'copy' : 'leaf';
}

export function formatRanges(ranges: [number, number][]): string {
  return ranges.map(([begin, end]) => `[${begin}, ${end})`).join(' ');
}

export const formatBuffer = (id: number): string => `b${id}`;

/** ggml gives a view of an unnamed tensor the name ` (view)`. */
export const formatName = ({ name, id }: SnapshotNode): string => (/^\S/.test(name) ? name : `#${id}${name}`);

export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : plural}`;
}
