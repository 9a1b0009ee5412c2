import type { Item } from './diagram';

export interface Size {
  width: number;
  height: number;
}

export interface Box extends Size {
  x: number;
  y: number;
}

export const headingSize: Size = { width: 520, height: 48 };
export const cardBodyHeight = 55;
/** Between sections; between a layer and its blocks; between a frame and its nodes. */
export const frameGap = 14;
export const blockGap = 10;
export const padding = 18;

/** Enough for a buffer's label, such as `b12`. */
const widthPerDevice = 26;

/** Sizes that depend on how many devices a bar has to show. */
export class Metrics {
  readonly cardWidth: number;
  /** With few devices a chip's bar fits beside its name; with more it goes below. */
  readonly hasTallChips: boolean;
  readonly chipHeight: number;

  constructor(devices: number) {
    this.cardWidth = Math.max(224, devices * widthPerDevice + 16);
    this.hasTallChips = devices > 2;
    this.chipHeight = this.hasTallChips ? 35 : 21;
  }

  sizeOf(item: Item): Size {
    switch (item.kind) {
      case 'card':
        return { width: this.cardWidth, height: item.chips.length * this.chipHeight + cardBodyHeight };
      case 'collective':
        return { width: 264, height: 52 };
      case 'port':
        return { width: 176, height: 22 };
    }
  }
}
