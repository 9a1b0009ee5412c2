import type { Step } from './step/step';

/** Where the user is. It holds keys and no ids, so that it carries over to the next snapshot. */
export interface Place {
  open: ReadonlySet<string>;
  showsViews: boolean;
  /** A new object with each choice, also of the same key, as each choice brings the selection into view. */
  selection?: { key: string };
}

export function firstPlace(step: Step): Place {
  const first = step.sections.find(({ layer }) => layer !== undefined) ?? step.sections[0];
  return { open: new Set(first && [first.key]), showsViews: false };
}

/** Selects a section, a node or a collective, and opens the section that draws it. */
export function select(place: Place, step: Step, key: string): Place {
  const target = step.find(key);
  const drawn = target && step.standIn(target.node, place.showsViews);
  const section = drawn && step.sectionOf(drawn).key;
  const open = section && !place.open.has(section) ? new Set(place.open).add(section) : place.open;
  return { ...place, open, selection: { key } };
}

export function toggleSection(place: Place, key: string): Place {
  const open = new Set(place.open);
  if (!open.delete(key)) open.add(key);
  return { ...place, open, selection: { key } };
}

export function toggleViews(place: Place): Place {
  return { ...place, showsViews: !place.showsViews, selection: place.selection && { ...place.selection } };
}

export const foldAll = (place: Place): Place => ({ ...place, open: new Set(), selection: undefined });

export const deselect = (place: Place): Place => ({ ...place, selection: undefined });

/** The key to highlight: the selection's own, or that of the node drawn in its stead. */
export function highlightedKey({ selection, showsViews }: Place, step: Step): string | undefined {
  const target = selection && step.find(selection.key);
  if (!target || target.collective) return selection?.key;
  const drawn = step.standIn(target.node, showsViews);
  return drawn && step.keyOf(drawn);
}
