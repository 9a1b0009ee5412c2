import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { ChatMessage, DeviceInfo, Marker, ModelInfo, Phase } from '../protocol/engine-api';
import type { CacheType, CudaFastPaths } from '../protocol/engine-config';
import type { Profile, Verdict } from '../protocol/measurements';
import type { Snapshot } from '../protocol/snapshot';

/** What `native/addon` exports. Its errors have the `code` `input`, `failure` or `fatal`. */
export interface Addon {
  loadBackends(folder: string): void;
  /** Under ggml's names. */
  devices(): DeviceInfo[];
  cores(): number;
  /** Those that this process may run on; 0 where the system does not say. */
  numaNodes(): number;
  /** A dry run, which reads no weights and allocates nothing. A node that cannot be lowered is its `failure`. */
  plan(options: NativeOptions, batch: number): Promise<NativeSnapshot>;
  planText(options: NativeOptions): Promise<string>;
  verify(options: NativeOptions): Promise<NativeVerdict>;
  Model: new () => NativeModel;
  Context: new () => NativeContext;
}

export interface NativeOptions {
  path: string;
  mode: ModelInfo['mode'];
  /** A dry run also takes the `backendName` `imagined`, for a graphics card that is not there. */
  devices: { name: string; backendName: string; share: number; threads: number }[];
  maxBuffer: number | undefined;
  gpuLayers: number | undefined;
  expertsOnHost: boolean;
  lora: string | undefined;
  threads: number;
  stallTimeoutMs: number | undefined;
  context: number | undefined;
  keyType: CacheType;
  valueType: CacheType;
  flashAttention: boolean | undefined;
  kvOnHost: boolean;
  cudaFastPaths: CudaFastPaths;
}

export type NativeSnapshot = Pick<Snapshot, 'tokens' | 'devices' | 'buffers' | 'nodes' | 'collectives' | 'failure'>;

export interface NativeVerdict {
  error: number;
  tolerance: number;
  firstDifference?: Verdict['firstDifference'];
}

/** `min`, `max` and `sum` are of the finite elements. */
export type NativeReading = Record<'device' | 'elements' | 'nans' | 'infinities' | 'min' | 'max' | 'sum', number> & {
  sample: number[];
};

/** Keep a reference to it while `load` is pending. */
export interface NativeModel {
  load(options: NativeOptions): Promise<void>;
  /** Of the load, from 0 to 1. */
  progress(): number;
  describe(): ModelFacts;
  /** Never gives a control token. */
  tokenize(text: string): number[];
  tokenizeChat(messages: ChatMessage[]): number[];
  /** May be part of a character. */
  piece(token: number, showControl: boolean): Buffer;
  /** Whether some token begins with these bytes and goes on. */
  hasLongerToken(bytes: Buffer): boolean;
  isEnd(token: number): boolean;
  /** Stops a load. The memory is freed once the model's contexts are disposed of too. */
  dispose(): void;
}

export interface ModelFacts {
  context: number;
  /** The most tokens that one step takes. */
  batch: number;
  vocabulary: number;
  tokens: Partial<Record<Marker | 'start', number>>;
  cudaPaths?: string;
}

/** One sequence. Make one call at a time, and keep a reference to it while `open` is pending. */
export interface NativeContext {
  /** `outputs` is the most tokens that `logits` will be given, and `size` the most that the cache holds. */
  open(model: NativeModel, outputs: number, size: number): Promise<void>;
  /** Appends tokens. The output head runs, for the last of them, only `withLogits`. */
  read(tokens: number[], withLogits: boolean): Promise<void>;
  /** What is sampled from now on begins with the bytes of `start`. */
  startSampling(options: { temperature: number | undefined; seed: number | undefined; start?: Buffer }): void;
  /** Appends tokens, and picks the one that follows. */
  sample(tokens: number[], phase: Phase): Promise<number>;
  /** Appends tokens, and gives a float32 row for each. */
  logits(tokens: number[]): Promise<Buffer>;
  /** Keeps the first `length` tokens, or none if the cache cannot be cut there. Returns how many it kept. */
  truncate(length: number): number;
  /** Takes a range of tokens out of the cache and moves the later ones up. False if this kind of cache cannot. */
  remove(begin: number, end: number): boolean;
  /** Takes the cache of another context of the same model, which must be idle. */
  copy(from: NativeContext): Promise<void>;
  /** Of the latest step of that phase, if it was sharded. A step of `read` is a prompt step. */
  snapshot(phase: Phase): NativeSnapshot | undefined;
  /** As `read`, but node by node, and timed. */
  profile(tokens: number[], withLogits: boolean): Promise<Profile['spans']>;
  /** As `read`, and gives each device's part of the node with this id in the step's snapshot. */
  values(tokens: number[], withLogits: boolean, node: number): Promise<NativeReading[]>;
  dispose(): void;
}

export function loadAddon(distFolder: string): Addon {
  const folder = join(distFolder, 'native');
  const addon = createRequire(__filename)(join(folder, 'shardscope.node')) as Addon;
  addon.loadBackends(folder);
  return addon;
}
