import * as z from 'zod';

const count = z.int().nonnegative();
const shape = z.array(count).describe('Extents, innermost first, as in ggml');
const stateKind = z.enum(['split', 'mirrored', 'partial', 'host']);
const axis = count.optional().describe('Absent if the split follows the flat index and no single axis');

const deviceSchema = z.object({
  name: z.string(),
  weightBytes: count,
  cacheBytes: count,
  computeBytes: count,
  capacityBytes: count.optional().describe('Its budget, or else its share of the memory of its card or machine'),
});

const bufferSchema = z.object({
  id: count,
  device: count.describe('Index into devices'),
  usage: z.enum(['weights', 'cache', 'compute']),
  size: count,
  group: count.optional().describe('Equal for the buffers, on any device, that ggml takes for a single one'),
});

const shardSchema = z.object({
  device: count,
  shape,
  buffer: count.nullable().describe('The concrete buffer that owns the bytes; null if the device holds none'),
  offset: count,
  bytes: count,
  ranges: z
    .array(z.tuple([count, count]))
    .optional()
    .describe('For a split node: the [begin, end) that the device holds along the axis, within one period'),
});

const nodeSchema = z.object({
  id: count,
  name: z.string(),
  op: z.string().describe('NONE for weights, caches and inputs'),
  type: z.string(),
  shape,
  sources: z.array(count),
  viewOf: count.nullable().describe('The root tensor'),
  split: z
    .object({
      kind: stateKind,
      axis,
      period: count.optional().describe("The shards' ranges repeat after this many indices"),
      rule: z.string().describe('The rule that gave this state'),
    })
    .describe('The state as computed'),
  needs: z
    .array(z.object({ kind: stateKind, axis }))
    .optional()
    .describe('For an operation that the devices compute: the state that its rule needs of each source, in order'),
  shards: z.array(shardSchema),
});

const collectiveSchema = z.object({
  kind: z.string().describe('all-reduce or all-gather'),
  node: count.describe('The node whose value is exchanged'),
  user: count.optional().describe('The first node that needs the result; absent if a later graph does'),
  bytes: count,
  reason: z.string(),
  fallback: z.boolean().describe('No rule fitted, so the value was gathered'),
});

const failureSchema = z.object({
  message: z.string().describe('The cause and the remedy'),
  node: count.optional().describe('The offending node; absent if no single node is to blame'),
  device: count.optional(),
});

/** One step of a model, and where each of its tensors lives. It holds no prompt text. */
export const snapshotSchema = z.object({
  version: z.literal(1),
  model: z.string().describe("The model's name"),
  source: z.enum(['live', 'planned']).describe('Whether the step ran, or comes from a dry run'),
  tokens: count.describe('Tokens in the step'),
  fitsWith: z.string().optional().describe('What the engine gave up in order to fit the memory'),
  devices: z.array(deviceSchema),
  buffers: z.array(bufferSchema),
  nodes: z.array(nodeSchema).describe('Sources come before their users, and a node’s id is its index'),
  collectives: z.array(collectiveSchema),
  failure: failureSchema.optional().describe('Why the step did not, or would not, run to its end'),
});

export const snapshotExtension = '.shardscope.json';

export const elementCount = (shape: number[]): number => shape.reduce((product, extent) => product * extent, 1);

/** Without the extents of 1 at the end. */
export function formatShape(shape: number[], times = '×'): string {
  return shape.slice(0, Math.max(1, shape.findLastIndex((extent) => extent !== 1) + 1)).join(times);
}

export type Snapshot = z.infer<typeof snapshotSchema>;
export type SnapshotDevice = z.infer<typeof deviceSchema>;
export type SnapshotNode = z.infer<typeof nodeSchema>;
export type SnapshotShard = z.infer<typeof shardSchema>;
export type SnapshotBuffer = z.infer<typeof bufferSchema>;
export type SnapshotCollective = z.infer<typeof collectiveSchema>;
export type SnapshotFailure = z.infer<typeof failureSchema>;

export const usedBytes = ({ weightBytes, cacheBytes, computeBytes }: SnapshotDevice): number =>
  weightBytes + cacheBytes + computeBytes;

export const isOverCapacity = (device: SnapshotDevice): boolean =>
  usedBytes(device) > (device.capacityBytes ?? Infinity);
