import type { Point } from '@dagrejs/dagre';
import { curveBumpY, line, local, select } from 'd3';
import type { Body } from '../scene/body';
import { frameGap } from '../scene/metrics';
import type { Frame } from '../scene/scene';
import { drawHeading } from './draw-heading';
import { drawItem } from './draw-item';
import { addGroup, addRectangle, type Group, type Look } from './shapes';

/** All that a frame's element was drawn from. A frame that only moved is not drawn again. */
const drawnFrom = local<unknown[]>();

const curve = line<Point>(
  ({ x }) => x,
  ({ y }) => y,
).curve(curveBumpY);

/** Makes `world` show these frames of the scene, and no others. */
export function drawScene(world: SVGGElement, frames: Frame[], look: Look): void {
  select(world)
    .selectChildren<SVGGElement, Frame>()
    .data(frames, ({ key }) => key)
    .join('g')
    .attr('class', ({ parent }) => (parent ? 'frame block' : 'frame'))
    .attr('transform', ({ y }) => `translate(0,${y})`)
    .each(function (frame) {
      const { section, body, x, width, height } = frame;
      const inputs = [section, body, x, width, height, look.colouring, look.isDetailed];
      if (drawnFrom.get(this)?.every((input, index) => input === inputs[index])) return;
      drawnFrom.set(this, inputs);
      this.replaceChildren();
      drawFrame(select(this), frame, look);
    });
}

function drawFrame(group: Group, frame: Frame, look: Look): void {
  const { x, width, height, body, parent, isOpen } = frame;
  if (frame.y > 0 && !parent) group.append('path').attr('class', 'spine').attr('d', `M0 ${-frameGap}V0`);
  if (isOpen) addRectangle(group, 'backdrop', { x, width, height });
  drawHeading(group, frame, look);
  if (body) drawBody(addGroup(group, 'body').attr('role', 'group'), body, look);
}

function drawBody(group: Group, { items, links }: Body, look: Look): void {
  group
    .selectAll('.link')
    .data(links)
    .join('path')
    .attr('class', ({ isThroughCache }) => (isThroughCache ? 'link through-cache' : 'link'))
    .attr('d', ({ route }) => curve(route));
  for (const item of items) drawItem(group, item, look);
}
