// Reads a model's costs from the snapshot of one decode step. It goes by the graph, and knows no architecture.

import { sum } from '../../../base/numbers';
import { elementCount, type SnapshotNode, type SnapshotShard } from '../../../protocol/snapshot';
import type { Survey } from '../../addon';
import { cellsFor, type LayerCosts, type Load, type ModelCosts, noLoad, type Segment, sumOfLoads } from './costs';

/** The experts' tensors that llama.cpp can leave on the host. */
export const expertsPattern = String.raw`\.(ffn_(?:up|down|gate|gate_up)_(?:ch)?exps)\.`;
const expertsExpression = new RegExp(expertsPattern);

/** The last product of a layer leaves first, so that a step crosses to the host only once. */
const leavingOrder = ['down', 'gate', 'up'];

const views = new Set(['NONE', 'VIEW', 'RESHAPE', 'PERMUTE', 'TRANSPOSE']);

export function readCosts(survey: Survey, shares: number[]): ModelCosts {
  return new CostReader(survey, shares).read();
}

/** The type of most of the weights' bytes. */
export function mainWeightType({ step: { nodes } }: Survey): string {
  const bytes = new Map<string, number>();
  for (const { op, sources } of nodes) {
    const matrix = op.startsWith('MUL_MAT') ? nodes[sources[0] ?? -1] : undefined;
    if (matrix?.op === 'NONE') bytes.set(matrix.type, (bytes.get(matrix.type) ?? 0) + bytesOf(matrix));
  }
  return [...bytes].sort(([, one], [, other]) => other - one)[0]?.[0] ?? 'f16';
}

const bytesOf = ({ shards, split }: SnapshotNode): number =>
  sum((split.kind === 'mirrored' ? shards.slice(0, 1) : shards).map(({ bytes }) => bytes));

type Layer = Omit<LayerCosts, 'total' | 'whole'>;

function withTotals(layer: Layer): LayerCosts {
  const { segments, experts } = layer;
  const mirrored = sumOfLoads(segments.map((segment) => segment.mirrored));
  const split = (segments[0]?.split ?? []).map((_, device) =>
    sumOfLoads(segments.flatMap((segment) => segment.split[device] ?? [])),
  );
  const rank = ({ name }: { name: string }): number => leavingOrder.findIndex((part) => name.includes(part));
  return {
    ...layer,
    experts: experts.toSorted((one, other) => rank(one) - rank(other)),
    total: { mirrored, split },
    whole: sumOfLoads([mirrored, ...split]),
  };
}

class CostReader {
  private readonly nodes: SnapshotNode[];
  private readonly layers: Layer[];
  private layer: Layer;
  private segment: Segment;
  private readonly cells: number;
  private readonly windowCells: number | undefined;
  private readonly width: number;
  private readonly counted = new Set<SnapshotNode>();
  private maskBytes = 0;
  private scoreBytes = 0;

  constructor(
    private readonly survey: Survey,
    private readonly shares: number[],
  ) {
    const { step, layers, headLayers, context, window, batch } = survey;
    this.nodes = step.nodes;
    this.layers = Array.from({ length: layers + headLayers + 1 }, () => this.newLayer());
    this.layer = this.layers[0] ?? this.newLayer();
    this.segment = this.lastSegment();
    this.cells = cellsFor(context);
    this.windowCells = window > 0 && cellsFor(window + batch) < this.cells ? cellsFor(window + batch) : undefined;
    this.width = step.nodes.find(({ op }) => op === 'GET_ROWS')?.shape[0] ?? 0;
  }

  read(): ModelCosts {
    const { step, batch, window, host } = this.survey;
    const exchanged = new Map<number, number>();
    for (const { user, node, bytes } of step.collectives) {
      exchanged.set(user ?? node + 1, (exchanged.get(user ?? node + 1) ?? 0) + bytes);
    }
    for (const node of this.nodes) {
      const bytes = exchanged.get(node.id);
      if (bytes) this.endSegment(bytes);
      if (node.split.kind !== 'host' && !views.has(node.op)) this.addOperation(node);
    }
    this.addRest();

    const { maskBytes, scoreBytes } = this;
    const activationBytes = step.devices.map(({ computeBytes }, device) =>
      Math.max(0, computeBytes / batch - (maskBytes + scoreBytes * (this.shares[device] ?? 0)) * this.cells),
    );
    const handedBytes = this.width * Float32Array.BYTES_PER_ELEMENT;
    const [layers, shares] = [this.layers.map(withTotals), this.shares];
    return {
      layers,
      shares,
      window,
      handedBytes,
      activationBytes,
      maskBytes,
      scoreBytes,
      lookupBytes: host.weightBytes,
    };
  }

  private addOperation(node: SnapshotNode): void {
    const sources = node.sources.flatMap((id) => this.nodes[id] ?? []);
    for (const source of sources) this.addLeaf(this.rootOf(source));
    this.segment.mirrored.operations++;

    const [first, second, third] = sources;
    if (node.op === 'FLASH_ATTN_EXT' && first && second && third) this.addFusedAttention(first, second, third);
    else if (node.op.startsWith('MUL_MAT') && first && second) this.addProduct(node, first, second);
    else if (node.op === 'SOFT_MAX' && this.isOverCells(node)) this.addScores(node);
    else if (node.viewOf === null) {
      // A result that is many times as wide as the model is a recurrent state, which a step has only once.
      this.add(elementCount(node.shape) > 32 * this.width ? 'matrixBytes' : 'resultBytes', node, ({ bytes }) => bytes);
    }
  }

  private addLeaf(leaf: SnapshotNode): void {
    const usage = this.usageOf(leaf);
    if (this.counted.has(leaf) || (usage !== 'weights' && usage !== 'cache')) return;
    this.counted.add(leaf);
    this.enterLayerOf(leaf);
    if (usage === 'cache') {
      const cells = leaf.shape[1] ?? 1;
      if (cells === this.windowCells) this.add('windowBytes', leaf, ({ bytes }) => bytes / cells);
      else if (cells === cellsFor(cells)) this.add('cacheBytes', leaf, ({ bytes }) => bytes / this.cells);
      else this.add('stateBytes', leaf, ({ bytes }) => bytes);
      return;
    }
    this.add('weightBytes', leaf, ({ bytes }) => bytes);
    const name = expertsExpression.exec(leaf.name)?.[1];
    if (!name) return;
    this.add('expertBytes', leaf, ({ bytes }) => bytes);
    const matrix = this.layer.experts.find((known) => known.name === name);
    if (matrix) matrix.bytes += bytesOf(leaf);
    else this.layer.experts.push({ name, bytes: bytesOf(leaf) });
  }

  private addProduct(product: SnapshotNode, matrix: SnapshotNode, input: SnapshotNode): void {
    const root = this.rootOf(matrix);
    // Each element of the result is a sum over one row of the matrix.
    const flopsOf = ({ shape }: SnapshotShard, device: number): number =>
      2 * elementCount(shape) * (input.shards[device]?.shape[0] ?? 0);
    if (this.usageOf(root) === 'cache') {
      const cells = this.attendTo(root.shape[1] ?? 1);
      this.add('attentionBytes', root, ({ bytes }) => bytes / cells);
      this.add('attentionFlops', product, (shard, device) => flopsOf(shard, device) / cells);
      return;
    }
    const used = product.op === 'MUL_MAT_ID' ? (product.shape[1] ?? 1) / (matrix.shape[2] ?? 1) : 1;
    const isOfExperts = expertsExpression.test(root.name);
    if (isOfExperts) this.layer.expertsUsed = used;
    else this.add('matrixBytes', matrix, ({ bytes }) => used * bytes);
    this.add(isOfExperts ? 'expertFlops' : 'matrixFlops', product, flopsOf);
  }

  private addFusedAttention(queries: SnapshotNode, keys: SnapshotNode, values: SnapshotNode): void {
    const cells = this.attendTo(keys.shape[1] ?? 1);
    // A latent cache serves as both.
    for (const root of new Set([this.rootOf(keys), this.rootOf(values)])) {
      this.add('attentionBytes', root, ({ bytes }) => bytes / cells);
    }
    const headSizes = (keys.shape[0] ?? 0) + (values.shape[0] ?? 0);
    this.add('attentionFlops', queries, ({ shape }) => (2 * headSizes * elementCount(shape)) / (queries.shape[0] ?? 1));
    this.maskBytes = Math.max(this.maskBytes, Uint16Array.BYTES_PER_ELEMENT);
  }

  private addScores(scores: SnapshotNode): void {
    this.maskBytes = Float32Array.BYTES_PER_ELEMENT;
    this.scoreBytes = Math.max(this.scoreBytes, bytesOf(scores) / (scores.shape[0] ?? 1));
  }

  private attendTo(cells: number): number {
    this.layer.isWindowed = cells === this.windowCells;
    return cells;
  }

  private isOverCells({ shape: [length], sources }: SnapshotNode): boolean {
    const hasMask = sources.length > 1;
    return hasMask && (length === this.cells || length === this.windowCells);
  }

  /** What the step does not use is a drafter's. A model's own heads have their layer, and another is spread like the model. */
  private addRest(): void {
    const { step, drafter, layers, headLayers } = this.survey;
    const holders = drafter.kind === 'mtp' && headLayers > 0 ? this.layers.slice(layers, layers + 1) : this.layers;
    step.devices.forEach(({ weightBytes, cacheBytes }, device) => {
      const segments = this.layers.flatMap((layer) => layer.segments);
      const known = sumOfLoads(segments.flatMap(({ mirrored, split }) => [mirrored, split[device] ?? noLoad]));
      const knownCache = known.stateBytes + known.cacheBytes * this.cells + known.windowBytes * (this.windowCells ?? 0);
      for (const load of holders.flatMap(({ segments }) => segments[0]?.split[device] ?? [])) {
        load.weightBytes += Math.max(0, weightBytes - known.weightBytes) / holders.length;
        load.cacheBytes += Math.max(0, cacheBytes - knownCache) / this.cells / holders.length;
      }
    });
  }

  private add(field: keyof Load, node: SnapshotNode, amountOf: (shard: SnapshotShard, device: number) => number): void {
    const [first] = node.shards;
    if (node.split.kind === 'mirrored') this.segment.mirrored[field] += first ? amountOf(first, 0) : 0;
    else {
      node.shards.forEach((shard, device) => {
        const load = this.segment.split[device];
        if (load) load[field] += amountOf(shard, device);
      });
    }
  }

  /** A step is in the layer of the weight or cache that it last met. */
  private enterLayerOf({ name }: SnapshotNode): void {
    const [, block, cache] = /^blk\.(\d+)\.|_l(\d+)$/.exec(name) ?? [];
    const isOutput = /^(output|token_embd\.weight)/.test(name);
    this.layer = (isOutput ? this.layers.at(-1) : this.layers[Number(block ?? cache)]) ?? this.layer;
    this.segment = this.lastSegment();
  }

  private endSegment(exchangedBytes: number): void {
    this.segment.exchangedBytes = exchangedBytes;
    this.layer.segments.push((this.segment = this.newSegment()));
  }

  private lastSegment(): Segment {
    return this.layer.segments.at(-1) ?? this.newSegment();
  }

  private newLayer(): Layer {
    return { segments: [this.newSegment()], experts: [], expertsUsed: 1, isWindowed: false };
  }

  private newSegment(): Segment {
    return { mirrored: { ...noLoad }, split: this.shares.map(() => ({ ...noLoad })), exchangedBytes: 0 };
  }

  private rootOf(node: SnapshotNode): SnapshotNode {
    return this.nodes[node.viewOf ?? node.id] ?? node;
  }

  private usageOf({ shards }: SnapshotNode): string | undefined {
    return this.survey.step.buffers[shards.find(({ buffer }) => buffer !== null)?.buffer ?? -1]?.usage;
  }
}
