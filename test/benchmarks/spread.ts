/** The median and the range of some measurements. One that was not made is NaN. */
export function spread(values: number[], digits: number): string {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  if (sorted.length === 0) return '-';
  if (sorted.length === 1) return sorted.map((value) => value.toFixed(digits)).join();
  const median = ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
  return `${median.toFixed(digits)} (${Math.min(...sorted).toFixed(digits)} to ${Math.max(...sorted).toFixed(digits)})`;
}
