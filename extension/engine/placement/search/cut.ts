// Cuts the layers into stages, and leaves on the host the experts that a stage has no room for.

import { normalised, sum } from '../../../base/numbers';

/** A stage as the cut sees it. Lists of bytes are by device. */
export interface Bin {
  room: number[];
  /** By layer. */
  layers: {
    bytes: number[];
    seconds: number;
    /** The matrices that may leave for the host, in order. */
    movable: { bytes: number[]; wholeBytes: number }[];
  }[];
}

export interface Cut {
  /** By stage. */
  layers: number[];
  /** By layer: how many more of its matrices leave. */
  moved: number[];
}

/**
 * The cut of the layers from `first` on that moves the fewest bytes. Among those it leaves no stage empty if it can, and
 * then takes the fastest.
 */
export function bestCut(bins: Bin[], first: number): Cut | undefined {
  const end = bins[0]?.layers.length ?? 0;
  const scale = Math.max(...bins.map(({ layers }) => sum(layers.map(({ seconds }) => seconds))));
  // The best way to put all layers before an index on the stages so far.
  let best = new Map<number, Way>([[first, { movedBytes: 0, empty: 0, seconds: 0, layers: [] }]]);
  bins.forEach((bin, stage) => {
    const next = new Map<number, Way>();
    for (let to = stage === bins.length - 1 ? end : first; to <= end; to++) {
      const fill = new Fill(bin);
      for (let from = to; from >= first && (from === to || fill.prepend(from)); from--) {
        const before = best.get(from);
        if (!before) continue;
        // The square prefers stages that are equally busy, as a prompt's steps overlap best then.
        const seconds = before.seconds + fill.seconds + fill.seconds ** 2 / (4 * scale || 1);
        const way = {
          movedBytes: before.movedBytes + fill.movedBytes,
          empty: before.empty + Number(from === to),
          seconds,
        };
        if (isBetter(way, next.get(to))) next.set(to, { ...way, layers: [...before.layers, to - from] });
      }
    }
    best = next;
  });
  const layers = best.get(end)?.layers;
  return layers && cutInto(layers, bins, first);
}

/** The cut that llama.cpp makes of these shares. */
export function cutByShares(shares: number[], bins: Bin[], first: number): Cut | undefined {
  const count = (bins[0]?.layers.length ?? 0) - first;
  const parts = normalised(shares);
  const ends = parts.map((_, stage) => Math.ceil(count * sum(parts.slice(0, stage + 1)) - 1e-6));
  return cutInto(
    ends.map((end, stage) => end - (ends[stage - 1] ?? 0)),
    bins,
    first,
  );
}

function cutInto(layers: number[], bins: Bin[], first: number): Cut | undefined {
  const moved = bins[0]?.layers.map(() => 0) ?? [];
  let from = first;
  for (const [stage, bin] of bins.entries()) {
    const to = from + (layers[stage] ?? 0);
    const fill = new Fill(bin);
    for (let layer = to - 1; layer >= from; layer--) if (!fill.prepend(layer)) return undefined;
    for (const layer of fill.layersOfMoved) moved[layer] = (moved[layer] ?? 0) + 1;
    from = to;
  }
  return { layers, moved };
}

interface Way {
  movedBytes: number;
  /** How many stages have no layer. */
  empty: number;
  seconds: number;
  layers: number[];
}

const isBetter = (way: Omit<Way, 'layers'>, than: Way | undefined): boolean =>
  !than || (way.movedBytes - than.movedBytes || way.empty - than.empty || way.seconds - than.seconds) < 0;

/** Fills a stage from its last layer back. The last layers' experts leave first, so that few layers cross to the host. */
class Fill {
  seconds = 0;
  movedBytes = 0;
  readonly layersOfMoved: number[] = [];
  private readonly room: number[];
  private readonly movable: { layer: number; matrix: Bin['layers'][number]['movable'][number] }[] = [];

  constructor(private readonly bin: Bin) {
    this.room = [...bin.room];
  }

  /** False if the stage has no room for it, even without any experts. */
  prepend(layer: number): boolean {
    const { bytes = [], seconds = 0, movable = [] } = this.bin.layers[layer] ?? {};
    this.seconds += seconds;
    this.take(bytes, 1);
    for (const matrix of movable) this.movable.push({ layer, matrix });
    while (this.room.some((left) => left < 0)) {
      const next = this.movable[this.layersOfMoved.length];
      if (!next) return false;
      this.take(next.matrix.bytes, -1);
      this.movedBytes += next.matrix.wholeBytes;
      this.layersOfMoved.push(next.layer);
    }
    return true;
  }

  private take(bytes: number[], sign: number): void {
    this.room.forEach((left, device) => (this.room[device] = left - sign * (bytes[device] ?? 0)));
  }
}
