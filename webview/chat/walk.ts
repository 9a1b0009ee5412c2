const steps: Record<string, number> = { ArrowUp: -1, ArrowDown: 1 };

/** Lets the up and down arrows move the focus among the listener's descendants that match `selector`. */
export function walkWith(event: KeyboardEvent, selector: string): void {
  const step = steps[event.key];
  if (!step || !(event.currentTarget instanceof Element) || !(event.target instanceof Node)) return;
  const { target } = event;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(selector)];
  const current = stops.findLastIndex(
    (stop) => stop === target || stop.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  stops[current < 0 ? 0 : current + step]?.focus();
  event.preventDefault();
}
