import type { Point } from '@dagrejs/dagre';
import { curveBumpY, line, local, select } from 'd3';
import { formatBytes } from '../../../extension/protocol/bytes';
import { headingSize } from '../scene/metrics';
import { frameGap, type Body, type Frame, type Scene } from '../scene/scene';
import { formatFallbacks, formatTraffic } from '../step/summary';
import { drawBar } from './draw-bar';
import { drawItem } from './draw-item';
import { addGlyph, addGroup, addRectangle, addText, makeSelectable, type Group } from './shapes';
import { widthOf } from './text';

/** What a frame's element shows now. A frame that only moved is not drawn again. */
const drawn = local<object>();

const curve = line<Point>(
  ({ x }) => x,
  ({ y }) => y,
).curve(curveBumpY);

export function drawScene(world: SVGGElement, scene: Scene): void {
  select(world)
    .selectAll<SVGGElement, Frame>('.frame')
    .data(scene.frames, ({ key }) => key)
    .join('g')
    .attr('class', 'frame')
    .attr('transform', ({ y }) => `translate(0,${y})`)
    .each(function (frame) {
      const content = frame.body ?? frame.summary;
      if (drawn.get(this) === content) return;
      drawn.set(this, content);
      this.replaceChildren();
      drawFrame(select(this), frame, scene);
    });
}

function drawFrame(group: Group, frame: Frame, scene: Scene): void {
  const { x, width, height, body } = frame;
  if (frame.y > 0) group.append('path').attr('class', 'spine').attr('d', `M0 ${-frameGap}V0`);
  if (body) addRectangle(group, 'backdrop', { x, width, height });
  drawHeading(addGroup(group, 'heading', -headingSize.width / 2), frame);
  if (body) drawBody(addGroup(group, 'body').attr('role', 'group'), body, scene);
}

function drawHeading(heading: Group, { key, summary, body, ...frame }: Frame): void {
  const { states, collectives, stored, storedBytes } = summary;
  const counts = states.map(({ kind, count }) => ({ kind, text: `${count} ${kind}` }));
  const [traffic, fallbacks] = [formatTraffic(collectives), formatFallbacks(collectives)];
  const facts = [...counts.map(({ text }) => text), traffic, fallbacks].filter(Boolean);
  makeSelectable(heading, key, `${key}: ${facts.join(', ')}`);
  heading.attr('aria-expanded', body !== undefined).classed('fallback', fallbacks !== '');

  // The text keeps its place when the frame widens, so that it stays under the pointer.
  addRectangle(heading, 'outline', {
    x: frame.x + headingSize.width / 2,
    width: frame.width,
    height: headingSize.height,
  });
  const [left, right, upper, lower] = [30, headingSize.width - 12, 15, 34];
  const chevron = body ? 'M10 13l5 5l5-5' : 'M13 10l5 5l-5 5';
  heading.append('path').attr('class', 'glyph').attr('d', chevron);
  addText(heading, 'name', key, left, upper);
  addText(heading, 'small match-count', '', left + widthOf(key, 'name') + 10, upper);
  addText(heading, 'small label end', traffic, right, upper);
  if (fallbacks) {
    const end = right - widthOf(traffic, 'small') - 12;
    addGlyph(heading, 'fallback', end - widthOf(fallbacks, 'small') - 15, upper);
    addText(heading, 'small end fallback', fallbacks, end, upper);
  }

  let x = left;
  for (const { kind, text } of counts) {
    addGlyph(heading, kind, x, lower);
    addText(heading, 'small', text, x + 15, lower);
    x += widthOf(text, 'small') + 27;
  }
  if (storedBytes > 0) {
    addText(heading, 'small end', `holds ${formatBytes(storedBytes)}`, right - 66, lower);
    drawBar(heading, 'split', stored, { x: right - 60, y: lower - 4, width: 60, height: 8 });
  }
}

function drawBody(group: Group, { items, links }: Body, scene: Scene): void {
  group
    .selectAll('.link')
    .data(links)
    .join('path')
    .attr('class', ({ isThroughCache }) => (isThroughCache ? 'link through-cache' : 'link'))
    .attr('d', ({ route }) => curve(route));
  for (const item of items) drawItem(group, item, scene);
}
