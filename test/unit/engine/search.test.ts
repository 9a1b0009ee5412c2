import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { normalised, sum } from '../../../extension/base/numbers';
import { Contest } from '../../../extension/engine/placement/search/choose';
import { bestCut, cutByShares } from '../../../extension/engine/placement/search/cut';
import { groupingsFor } from '../../../extension/engine/placement/search/groupings';
import { sharesWithin } from '../../../extension/engine/placement/search/shares';

describe('a cut', () => {
  /** Each layer is its fixed bytes, and then those of its matrices. */
  const binsOf = (rooms: number[], layers: number[][], paces = rooms.map(() => 1)) =>
    rooms.map((room, stage) => ({
      room: [room],
      layers: layers.map(([fixed, ...matrices]) => ({
        bytes: [fixed + sum(matrices)],
        seconds: paces[stage],
        movable: matrices.map((bytes) => ({ bytes: [bytes], wholeBytes: bytes })),
      })),
    }));

  it('fits every stage, and moves no more than any other cut of three stages', () => {
    const layer = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 });
    const rooms = fc.array(fc.integer({ min: 0, max: 60 }), { minLength: 3, maxLength: 3 });
    fc.assert(
      fc.property(rooms, fc.array(layer, { minLength: 1, maxLength: 8 }), (rooms, layers) => {
        const bins = binsOf(rooms, layers);
        const movedBy = (cut) =>
          cut ? sum(cut.moved.map((count, at) => sum(layers[at].slice(1, 1 + count)))) : Infinity;
        const others = [];
        for (let first = 0; first <= layers.length; first++) {
          for (let second = 0; first + second <= layers.length; second++) {
            others.push(movedBy(cutByShares([first, second, layers.length - first - second], bins, 0)));
          }
        }
        const cut = bestCut(bins, 0);
        expect(movedBy(cut)).toBe(Math.min(...others));
        const kept = layers.map(([fixed, ...matrices], at) => fixed + sum(matrices.slice(cut?.moved[at])));
        cut?.layers.forEach((count, stage) => expect(sum(kept.splice(0, count))).toBeLessThanOrEqual(rooms[stage]));
      }),
    );
  });

  it('is even between like stages, and fills a faster one first', () => {
    const layers = Array.from({ length: 12 }, () => [1]);
    expect(bestCut(binsOf([99, 99, 99], layers), 0).layers).toEqual([4, 4, 4]);
    expect(bestCut(binsOf([99, 9], layers, [3, 1]), 0).layers).toEqual([3, 9]);
    expect(bestCut(binsOf([99, 99], layers, [3, 1]), 2).layers).toEqual([1, 9]);
  });
});

it('shares stay within their limits whenever those allow it, and otherwise keep their proportions', () => {
  const pair = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 0, max: 10 }));
  fc.assert(
    fc.property(fc.array(pair, { minLength: 2, maxLength: 5 }), (pairs) => {
      const [preferred, limits] = [normalised(pairs.map(([wish]) => wish)), pairs.map(([, limit]) => limit / 10)];
      const shares = sharesWithin(preferred, limits);
      expect(sum(shares)).toBeCloseTo(1);
      if (sum(limits) < 1.001) return;
      shares.forEach((share, device) => expect(share).toBeLessThanOrEqual(limits[device] + 1e-9));
      const factors = shares.flatMap((share, device) =>
        share < limits[device] - 1e-9 ? share / preferred[device] : [],
      );
      for (const factor of factors) expect(factor).toBeCloseTo(factors[0]);
    }),
  );
});

describe('the contest', () => {
  const entry = (grouping: string, turnSeconds: number, context = 1000, movedBytes = 0) => ({
    grouping,
    placement: { context, stages: [{ splits: grouping === 'split' }] },
    estimate: { predicted: { turnSeconds } },
    movedBytes,
  });
  const winner = (...entries) => entries.indexOf(new Contest(entries, 1000).winner);

  it('goes to the fastest, or to a simpler one that is about as fast', () => {
    expect([winner(entry('a', 10), entry('b', 9)), winner(entry('a', 10), entry('b', 9.9))]).toEqual([1, 0]);
  });

  it('takes a split only for a clear gain', () => {
    expect([winner(entry('a', 10), entry('split', 9.3)), winner(entry('a', 10), entry('split', 8.9))]).toEqual([0, 1]);
  });

  it('gives up little context and no weights for speed', () => {
    expect(winner(entry('a', 10), entry('b', 5, 950))).toBe(1);
    expect(winner(entry('a', 10), entry('b', 5, 850))).toBe(0);
    expect(winner(entry('a', 10), entry('a', 5, 1000, 1))).toBe(0);
  });

  it('lets only a larger step move more weights, once some must move', () => {
    expect(winner(entry('a', 10, 1000, 100), entry('a', 8, 1000, 200), entry('b', 5, 1000, 150))).toBe(1);
  });
});

describe('the groupings', () => {
  const card = (index: number, capacityBytes = 24, bytesPerSecond = 900) => ({
    name: `${index}`,
    capacityBytes,
    speed: { bytesPerSecond },
  });
  const of = (devices, config = {}) =>
    groupingsFor(config, devices).map(
      ({ mode, groups }) => `${mode} ${groups.map((group) => group.map(({ name }) => name).join('+')).join(',')}`,
    );

  it('take the fastest cards first, and a slower one alone only if it is larger', () => {
    expect(of([card(0, 48, 300), card(1), card(2)])).toEqual([
      'single 1',
      'single 0',
      'layer 1,2',
      'layer 0,1,2',
      'tensor 1+2',
      'tensor 0+1+2',
      'pipeline 0+1,2',
    ]);
  });

  it('leave out layer mode on 16 devices', () => {
    const sixteen = Array.from({ length: 16 }, (_, index) => card(index));
    expect(of(sixteen, { devices: [] }).map((text) => text.split(' ')[0])).toEqual(['tensor', 'pipeline']);
  });
});
