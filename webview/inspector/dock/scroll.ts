/** Centres an item that its list has scrolled out of view. `scrollIntoView` would move the list's ancestors too. */
export function scrollWithin(list: Element | null, item: Element | null | undefined): void {
  if (!list || !item) return;
  const [outer, inner] = [list.getBoundingClientRect(), item.getBoundingClientRect()];
  // A sticky heading may cover the first row's height.
  if (inner.top >= outer.top + inner.height && inner.bottom <= outer.bottom) return;
  list.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
}
