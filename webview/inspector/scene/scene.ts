import type { Point } from '@dagrejs/dagre';
import { max } from 'd3';
import { at } from '../step/at';
import type { Section } from '../step/sections';
import type { Step } from '../step/step';
import { summarise, type Summary } from '../step/summary';
import { diagramOf, type Item } from './diagram';
import { layOut } from './layout';
import { headingSize, Metrics, type Box, type Size } from './metrics';

/** The sections, stacked from y = 0 down and centred on x = 0. */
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

/** Its coordinates count from the middle of its frame's top edge. */
export interface Body extends Size {
  items: (Item & Box)[];
  links: { from: string; to: string; isThroughCache: boolean; route: Point[] }[];
}

export interface Stop extends Box {
  key: string;
  frame: Frame;
}

export const frameGap = 14;
const padding = 18;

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
      const { width, height } = body ?? headingSize;
      const frame = { key: section.key, summary: at(this.summaries, index), body, x: -width / 2, y, width, height };
      y += height + frameGap;
      return frame;
    });
    const width = max(frames, (frame) => frame.width) ?? 0;
    const bounds = { x: -width / 2, y: 0, width, height: y - frameGap };
    return { step, metrics, frames, stops: listStops(frames), bounds };
  }

  private bodyOf(section: Section): Body {
    const body = this.bodies.get(section) ?? this.layOutBody(section);
    this.bodies.set(section, body);
    return body;
  }

  private layOutBody(section: Section): Body {
    const { items, links } = diagramOf(this.step, section, this.showsViews);
    const { width, height, boxes, routes } = layOut({
      sizes: items.map((item) => this.metrics.sizeOf(item)),
      edges: links.map(({ from, to }) => [from, to]),
    });
    const top = headingSize.height + padding;
    const shift = ({ x, y }: Point): Point => ({ x: x - width / 2, y: y + top });
    return {
      width: Math.max(headingSize.width, width) + 2 * padding,
      height: top + height + padding,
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

/** A cache is a chip on several cards, and only the first is a stop. A port is one only if its node is an input. */
function listStops(frames: Frame[]): Stop[] {
  const stops = new Map<string, Stop>();
  for (const frame of frames) {
    stops.set(frame.key, { key: frame.key, frame, ...headingSize, x: -headingSize.width / 2, y: frame.y });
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
