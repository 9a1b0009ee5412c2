// Makes the most of one grouping of devices: the longest context, or else the fewest weights on the host.

import { firstThat, normalised, sum } from '../../../base/numbers';
import { typicalTurn } from '../../../protocol/placement';
import { type Basis, cacheGranule } from '../estimate/costs';
import { hostBytesOf, layerMemoryOf, memoryOf, overheadOf, totalOf } from '../estimate/memory';
import { layerSeconds } from '../estimate/time';
import { devicesOf, type Placement } from '../placement';
import { bestCut, type Bin, cutByShares } from './cut';
import { sharesWithin } from './shares';

export interface Problem {
  /** It has what the user asked for, and the preferred shares. Its stages' `layers` are shares too. */
  start: Placement;
  basis: Basis;
  /** What may change. The context is then at most that of the start. */
  open: Record<'context' | 'shares' | 'experts', boolean>;
  mostHostLayers: number;
  /** By device: how much more a dry run has counted than the estimate. */
  corrections: number[];
  hostCorrection: number;
}

/** A shorter one is of little use for code. */
export const shortestContext = 4096;

/** Once weights must move, each token of context moves more of them. This still holds an agent's turn. */
export const contextBesideHost = 32_768;

/** Undefined if it does not fit. It may still need more of the host's memory than there is. */
export function fit(problem: Problem): Placement | undefined {
  const { start, open } = problem;
  const shortest = shortestOf(problem);
  const whole = (context: number): Placement | undefined => layOut({ ...start, context }, problem, false);
  if (whole(shortest)) {
    const contextAt = (granules: number): number => Math.min(start.context, shortest + granules * cacheGranule);
    const most = Math.ceil((start.context - shortest) / cacheGranule);
    const longest = whole(start.context);
    if (leavesHostRoom(longest, problem)) return longest;
    const tooMany = firstThat(1, most, (granules) => !leavesHostRoom(whole(contextAt(granules)), problem));
    return whole(contextAt(tooMany - 1));
  }
  // llama.cpp does not pipeline with weights on the host.
  if (start.overlapsSteps) return undefined;
  for (let context = open.context ? Math.min(start.context, contextBesideHost) : shortest; ;) {
    const placement = withFewestOnHost({ ...start, context }, problem);
    if (context === shortest || (placement && fitsHost(placement, problem))) return placement;
    context = Math.max(shortest, context >> 1);
  }
}

/** What the user asked for, at the shortest context and whatever memory that takes. */
export function withoutLimits(problem: Problem): Placement {
  const { start, open } = problem;
  const capacities = start.stages.map(({ devices }) => sum(devices.map(({ capacityBytes }) => capacityBytes)));
  const shares =
    open.shares && capacities.every(Number.isFinite) ? capacities : start.stages.map(({ layers }) => layers);
  const placement = withShares({ ...start, context: shortestOf(problem) }, problem);
  const bins = placement.stages.map((_, stage) => ({ ...binOf(stage, placement, problem, false), room: [] }));
  const { layers = [] } = cutByShares(shares, bins, start.hostLayers) ?? {};
  return { ...placement, stages: placement.stages.map((stage, index) => ({ ...stage, layers: layers[index] ?? 0 })) };
}

const shortestOf = ({ start, open }: Problem): number =>
  open.context ? Math.min(start.context, shortestContext) : start.context;

/** A step reads only a few rows of a table of embeddings, so a very large one need not be in memory. */
export const hostLimitOf = ({ host, whole }: Basis): number =>
  host.capacityBytes + Math.max(0, whole.lookupBytes - 4 * 2 ** 30);

export const fitsHost = (placement: Placement, { basis, hostCorrection }: Problem): boolean =>
  hostBytesOf(placement, memoryOf(placement, basis)) + hostCorrection <= hostLimitOf(basis);

/** A context of the default size takes only a part of the memory that other programs use too. */
function leavesHostRoom(placement: Placement | undefined, problem: Problem): boolean {
  if (!placement || !fitsHost(placement, problem)) return false;
  const { basis } = problem;
  const memory = memoryOf(placement, basis);
  const limits = [...devicesOf(placement), basis.host].map(({ mostContextBytes }) => mostContextBytes);
  const contexts = [...memory.devices, memory.host].map((one) => totalOf(one) - one.weightBytes);
  // The host's inputs alone are small, and must not shorten a context that is on cards.
  if (memory.host.cacheBytes === 0) contexts.pop();
  return contexts.every((bytes, at) => bytes <= (limits[at] ?? 0));
}

/** Experts leave before any layer does, since a token uses only a few of them. */
function withFewestOnHost(base: Placement, problem: Problem): Placement | undefined {
  const at = (hostLayers: number): Placement | undefined =>
    layOut({ ...base, hostLayers }, problem, problem.open.experts);
  const withoutMoreLayers = at(base.hostLayers);
  if (withoutMoreLayers) return withoutMoreLayers;
  const fewest = firstThat(base.hostLayers + 1, problem.mostHostLayers, (count) => !!at(count));
  return fewest > base.hostLayers && fewest <= problem.mostHostLayers ? at(fewest) : undefined;
}

function layOut(base: Placement, problem: Problem, movesExperts: boolean): Placement | undefined {
  const placement = withShares(base, problem);
  const bins = placement.stages.map((_, stage) => binOf(stage, placement, problem, movesExperts));
  const cut = problem.open.shares
    ? bestCut(bins, base.hostLayers)
    : cutByShares(
        base.stages.map(({ layers }) => layers),
        bins,
        base.hostLayers,
      );
  return (
    cut && {
      ...placement,
      stages: placement.stages.map((stage, index) => ({ ...stage, layers: cut.layers[index] ?? 0 })),
      hostMatrices: cut.moved.map((count, layer) => count + (base.hostMatrices[layer] ?? 0)),
    }
  );
}

function binOf(stage: number, placement: Placement, problem: Problem, movesExperts: boolean): Bin {
  const { basis } = problem;
  const step = { tokens: 1, outputs: 1, depth: Math.min(typicalTurn.depth, placement.context) };
  // The overhead is that of a placement with experts on the host, which this one is about to become.
  const hostMatrices = movesExperts ? basis.whole.layers.map(({ experts }) => experts.length) : placement.hostMatrices;
  return {
    room: roomOf(stage, { ...placement, hostMatrices }, problem),
    layers: basis.whole.layers.map(({ experts }, layer) => {
      const memory = layerMemoryOf(layer, stage, placement, basis);
      const left = movesExperts ? experts.slice(placement.hostMatrices[layer]) : [];
      const parts = normalised(left.map(({ bytes }) => bytes));
      return {
        bytes: memory.map(totalOf),
        seconds: placement.stages.length > 1 ? layerSeconds(layer, stage, step, placement, basis) : 0,
        movable: left.map(({ bytes }, matrix) => ({
          bytes: memory.map(({ expertBytes }) => expertBytes * (parts[matrix] ?? 0)),
          wholeBytes: bytes,
        })),
      };
    }),
  };
}

/** What each device of a stage has left for layers. */
function roomOf(stage: number, placement: Placement, { basis, corrections }: Problem): number[] {
  const all = devicesOf(placement);
  const overhead = overheadOf(stage, placement, basis).map(totalOf);
  return (placement.stages[stage]?.devices ?? []).map(
    (device, index) => device.capacityBytes - (overhead[index] ?? 0) - (corrections[all.indexOf(device)] ?? 0),
  );
}

/** Moves each group's shares away from the preferred ones, as far as its memory demands. */
function withShares(placement: Placement, problem: Problem): Placement {
  const { basis, open } = problem;
  const rooms = placement.stages.map((_, stage) => roomOf(stage, placement, problem));
  const allRoom = sum(rooms.flat());
  const stages = placement.stages.map((stage, index) => {
    const room = rooms[index] ?? [];
    if (!open.shares || room.length === 1 || !room.some(Number.isFinite)) return stage;
    const partOfLayers = Number.isFinite(allRoom) ? sum(room) / allRoom : 1 / rooms.length;
    const bytesAt = (shares: number[]): number[] => {
      const tried = { ...placement, stages: placement.stages.with(index, { ...stage, shares }) };
      const layers = [...basis.whole.layers.keys()].slice(placement.hostLayers);
      const memory = layers.map((layer) => layerMemoryOf(layer, index, tried, basis).map(totalOf));
      return room.map((_, device) => partOfLayers * sum(memory.map((bytes) => bytes[device] ?? 0)));
    };
    // A device's memory grows in a straight line with its share. A hair is kept back for rounding.
    const [mirrored, all] = [bytesAt(room.map(() => 0)), bytesAt(room.map(() => 1))];
    const limits = room.map((bytes, device) => {
      const [none = 0, whole = 0] = [mirrored[device], all[device]];
      return Math.max(0, (0.999 * (bytes - none)) / Math.max(1, whole - none));
    });
    return { ...stage, shares: sharesWithin(stage.shares, limits) };
  });
  return { ...placement, stages };
}
