import type { Point } from '@dagrejs/dagre';
import { rollup, max } from 'd3';
import type { Box } from './metrics';

/** Room for the arrowhead to point straight down. */
const approach = 7;

/**
 * dagre aims each link at the middle of a box, which takes it under the box's neighbours. These routes leave at the
 * bottom, arrive at the top, cross each row of boxes vertically, and move sideways only between rows.
 */
export class Router {
  /** The height of each row, by the y of its middle. */
  private readonly rows: Map<number, number>;

  constructor(boxes: Box[]) {
    this.rows = rollup(boxes, (row) => max(row, ({ height }) => height) ?? 0, rowOf);
  }

  /** `guide` is dagre's route, which has a point in the free lane of each row that it passes. */
  route(from: Box, to: Box, guide: Point[]): Point[] {
    const lanes = guide.slice(1, -1).filter(({ y }) => this.rows.has(y));
    const exit = anchor(from, lanes[0]?.x ?? middleOf(to));
    const entry = anchor(to, lanes.at(-1)?.x ?? exit);
    return [
      { x: exit, y: from.y + from.height },
      { x: exit, y: this.edgesOf(rowOf(from))[1] },
      ...lanes.flatMap(({ x, y }) => this.edgesOf(y).map((edge) => ({ x, y: edge }))),
      { x: entry, y: this.edgesOf(rowOf(to))[0] - approach },
      { x: entry, y: to.y },
    ];
  }

  private edgesOf(row: number): [top: number, bottom: number] {
    const height = this.rows.get(row) ?? 0;
    return [row - height / 2, row + height / 2];
  }
}

/** Heights are whole numbers, so this is exact and serves as a key. */
const rowOf = ({ y, height }: Box): number => y + height / 2;
const middleOf = ({ x, width }: Box): number => x + width / 2;

/** A point on the box's width that leans towards `x`, so that links to different sides do not merge. */
function anchor(box: Box, x: number): number {
  return middleOf(box) + box.width * 0.4 * Math.tanh((x - middleOf(box)) / (box.width * 2));
}
