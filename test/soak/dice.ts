import { createHash } from 'node:crypto';
import { randomLcg } from 'd3';

/** Random choices that depend only on the name that they are given, and so on nothing that was drawn elsewhere. */
export class Dice {
  private readonly random: () => number;

  constructor(...name: (string | number)[]) {
    this.random = randomLcg(createHash('sha256').update(name.join()).digest().readUInt32LE());
  }

  /** Both ends are included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.random() * (most - least + 1));
  }

  oneIn(count: number): boolean {
    return this.between(1, count) === 1;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)];
  }

  weighted<Name extends string>(weights: Record<Name, number>): Name {
    return this.pick((Object.keys(weights) as Name[]).flatMap((name) => Array<Name>(weights[name]).fill(name)));
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const rest = [...items];
    return items.flatMap(() => rest.splice(this.between(0, rest.length - 1), 1));
  }
}
