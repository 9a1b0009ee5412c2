/** Counts by name. */
export class Tally {
  readonly counts: Record<string, number> = {};

  get total(): number {
    return Object.values(this.counts).reduce((sum, count) => sum + count, 0);
  }

  add(name: string, count = 1) {
    this.counts[name] = (this.counts[name] ?? 0) + count;
  }

  toString(): string {
    const parts = Object.entries(this.counts).map(([name, count]) => `${count} ${name}`);
    return `${this.total} (${parts.join(', ')})`;
  }
}
