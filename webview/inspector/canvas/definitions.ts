import { select } from 'd3';

/** The hatching of summands and the head of a link, which canvas.css refers to. */
export function addDefinitions(svg: SVGSVGElement): void {
  const definitions = select(svg).insert('defs', ':first-child');
  definitions
    .append('pattern')
    .attr('id', 'hatch')
    .attr('width', 6)
    .attr('height', 6)
    .attr('patternUnits', 'userSpaceOnUse')
    .attr('patternTransform', 'rotate(45)')
    .append('rect')
    .attr('width', 2.5)
    .attr('height', 6);
  definitions
    .append('marker')
    .attr('id', 'arrow')
    .attr('refX', 6)
    .attr('refY', 3)
    .attr('markerWidth', 6)
    .attr('markerHeight', 6)
    .attr('markerUnits', 'userSpaceOnUse')
    .attr('orient', 'auto')
    .append('path')
    .attr('d', 'M0 0L6 3L0 6z');
}
