import { rollup, select } from 'd3';
import type { Body, Frame, Scene } from '../scene/scene';
import { formatCount } from '../step/format';
import type { Target } from '../step/step';

/** The id of the selected element, which is how a screen reader follows the selection. */
export const activeId = 'selected-in-graph';

export function markSelection(world: SVGGElement, key: string | undefined): void {
  const selectable = select(world).selectAll<SVGGElement, unknown>('[data-key]').attr('id', null);
  selectable.attr('aria-selected', function () {
    return this.dataset.key === key;
  });
  select(world).select('[aria-selected="true"]').attr('id', activeId);
  select(world)
    .selectAll<SVGPathElement, Body['links'][number]>('.link')
    .classed('selected', ({ from, to }) => from === key || to === key);
}

/** Rings what a search finds, and counts it in each section, folded or not. */
export function markMatches(world: SVGGElement, { step }: Scene, matches: Target[] | undefined): void {
  const keys = new Set(matches?.map(({ key }) => key));
  select(world)
    .selectAll<SVGGElement, unknown>('.body [data-key]')
    .classed('found', function () {
      return keys.has(this.dataset.key ?? '');
    });

  const counts = rollup(
    matches ?? [],
    (found) => formatCount(found.length, 'match', 'matches'),
    ({ node }) => step.sectionOf(node).key,
  );
  select(world)
    .selectAll<SVGGElement, Frame>('.frame')
    .select('.match-count')
    .text(({ key }) => counts.get(key) ?? '');
}
