import type { Point } from '@dagrejs/dagre';
import { extent } from 'd3';
import { at } from '../step/at';
import type { Section } from '../step/sections';
import type { Step } from '../step/step';
import { summarise, type Summary } from '../step/summary';
import { diagramOf, type Item } from './diagram';
import { layOut } from './layout';
import { headingSize, Metrics, type Box } from './metrics';

/** The sections, stacked from y = 0 down, with their headings centred on x = 0. */
export interface Scene {
  step: Step;
  metrics: Metrics;
  frames: Frame[];
  /** All that can be selected, in the order that the arrow keys follow. */
  stops: Stop[];
  bounds: Box;
}

export interface Frame extends Box {
  key: string;
  summary: Summary;
  /** Absent while folded. */
  body?: Body;
}

/** Its coordinates count from the middle of its heading's top edge. */
export interface Body extends Box {
  items: (Item & Box)[];
  links: { from: string; to: string; isThroughCache: boolean; route: Point[] }[];
}

export interface Stop extends Box {
  key: string;
  frame: Frame;
}

export const frameGap = 14;
const padding = 18;
const heading: Box = { x: -headingSize.width / 2, y: 0, ...headingSize };

/** Makes the scenes of one step. Each section is laid out once, when it is first opened. */
export class Stage {
  private readonly metrics: Metrics;
  private readonly summaries: Summary[];
  private readonly bodies = new Map<Section, Body>();

  constructor(
    private readonly step: Step,
    private readonly showsViews: boolean,
  ) {
    this.metrics = new Metrics(step.snapshot.devices.length);
    this.summaries = step.sections.map((section) => summarise(step, section));
  }

  arrange(open: ReadonlySet<string>): Scene {
    const { step, metrics } = this;
    let y = 0;
    const frames = step.sections.map((section, index): Frame => {
      const body = open.has(section.key) ? this.bodyOf(section) : undefined;
      const { x, width, height } = body ?? heading;
      const frame = { key: section.key, summary: at(this.summaries, index), body, x, y, width, height };
      y += height + frameGap;
      return frame;
    });
    const [left = 0, right = 0] = extent(frames.flatMap(({ x, width }) => [x, x + width]));
    const bounds = { x: left, y: 0, width: right - left, height: y - frameGap };
    return { step, metrics, frames, stops: listStops(frames), bounds };
  }

  private bodyOf(section: Section): Body {
    const body = this.bodies.get(section) ?? this.layOutBody(section);
    this.bodies.set(section, body);
    return body;
  }

  private layOutBody(section: Section): Body {
    const { items, links } = diagramOf(this.step, section, this.showsViews);
    const { boxes, routes, ...bounds } = layOut({
      sizes: items.map((item) => this.metrics.sizeOf(item)),
      edges: links.map(({ from, to }) => [from, to]),
    });
    const origin = { x: headingMiddle(bounds, boxes[0] ?? bounds), y: -headingSize.height - padding };
    const shift = ({ x, y }: Point): Point => ({ x: x - origin.x, y: y - origin.y });
    const left = Math.min(heading.x, shift(bounds).x - padding);
    const right = Math.max(-heading.x, shift(bounds).x + bounds.width + padding);
    return {
      x: left,
      y: 0,
      width: right - left,
      height: shift(bounds).y + bounds.height + padding,
      items: items.map((item, index) => ({ ...item, ...at(boxes, index), ...shift(at(boxes, index)) })),
      links: links.map(({ from, to, isThroughCache }, index) => ({
        from: at(items, from).key,
        to: at(items, to).key,
        isThroughCache,
        route: at(routes, index).map(shift),
      })),
    };
  }
}

/** Above the middle of the layout, but never far from the first item: a wide layer must not open on empty space. */
function headingMiddle(bounds: Box, first: Box): number {
  const firstMiddle = first.x + first.width / 2;
  const reach = (headingSize.width - first.width) / 2;
  return Math.max(firstMiddle - reach, Math.min(firstMiddle + reach, bounds.x + bounds.width / 2));
}

/** A cache is a chip on several cards, and only the first is a stop. A port is one only if its node is an input. */
function listStops(frames: Frame[]): Stop[] {
  const stops = new Map<string, Stop>();
  for (const frame of frames) {
    stops.set(frame.key, { key: frame.key, frame, ...heading, y: frame.y });
    for (const item of frame.body?.items ?? []) {
      const { x, y, width, height } = item;
      for (const { key } of [...(item.kind === 'card' ? item.chips : []), item]) {
        if (item.kind === 'port' && !item.isInput) continue;
        if (!stops.has(key)) stops.set(key, { key, frame, x, y: frame.y + y, width, height });
      }
    }
  }
  return [...stops.values()];
}
