/** The median and the range of some measurements. */
export function spread(values: number[], digits: number): string {
  const sorted = values.filter((value) => value > 0 && value < Infinity).sort((a, b) => a - b);
  if (sorted.length === 0) return '-';
  const median = ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
  return `${median.toFixed(digits)} (${Math.min(...sorted).toFixed(digits)} to ${Math.max(...sorted).toFixed(digits)})`;
}
