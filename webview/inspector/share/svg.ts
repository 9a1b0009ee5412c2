import { create } from 'd3';
import type { Colouring } from '../canvas/colouring';
import { addDefinitions } from '../canvas/definitions';
import { drawScene } from '../canvas/draw-scene';
import type { Scene } from '../scene/scene';

const margin = 16;
const colourProperties = ['fill', 'stroke'];
const shapeProperties = ['fill-opacity', 'stroke-width', 'stroke-dasharray', 'stroke-linejoin', 'marker-end', 'rx'];
const textProperties = ['font-family', 'font-size', 'font-style', 'font-weight', 'text-anchor', 'dominant-baseline'];

/** The whole scene in the present theme, as a file that needs no style sheet. */
export function toSvg(scene: Scene, colouring: Colouring): string {
  const { bounds } = scene;
  const box = {
    x: bounds.x - margin,
    y: -margin,
    width: bounds.width + 2 * margin,
    height: bounds.height + 2 * margin,
  };
  const svg = create('svg')
    .attr('viewBox', [box.x, box.y, box.width, box.height].join(' '))
    .attr('width', box.width)
    .attr('height', box.height);
  const page = svg.append('rect').attr('class', 'page');
  for (const [name, value] of Object.entries(box)) page.attr(name, value);
  const [element, world] = [svg.node(), svg.append('g').node()];
  if (!element || !world) throw new Error('The picture could not be made.');
  addDefinitions(element);
  drawScene(world, scene.frames, { scene, colouring, isDetailed: true });

  // Styles are computed only for what is in the document.
  element.style.display = 'none';
  document.body.append(element);
  inlineStyles(element);
  element.remove();
  element.removeAttribute('style');
  return new XMLSerializer().serializeToString(element);
}

function inlineStyles(svg: SVGSVGElement): void {
  const toRgb = rgbConverter();
  // All are read before any is written, or each write would have the styles computed again.
  const styled = [...svg.querySelectorAll('rect, path, text')].map((element) => {
    const style = getComputedStyle(element);
    const names = [...colourProperties, ...(element.tagName === 'text' ? textProperties : shapeProperties)];
    return { element, values: names.map((name) => [name, style.getPropertyValue(name)] as const) };
  });
  for (const { element, values } of styled) {
    for (const [name, value] of values) {
      if (colourProperties.includes(name)) element.setAttribute(name, toRgb(value));
      else if (!['none', 'auto', 'normal'].includes(value))
        element.setAttribute(name, value.replaceAll('"#', '#').replaceAll('")', ')'));
    }
  }
}

/** Drawing programs know neither `oklch` nor `color()`. A canvas converts what the browser knows. */
function rgbConverter(): (paint: string) => string {
  const context = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const converted = new Map<string, string>();
  return (paint) => {
    if (!context || !/^(oklch|oklab|color)\(/.test(paint)) return paint.replaceAll('"', '');
    if (!converted.has(paint)) {
      context.clearRect(0, 0, 1, 1);
      context.fillStyle = paint;
      context.fillRect(0, 0, 1, 1);
      converted.set(paint, `rgb(${context.getImageData(0, 0, 1, 1).data.slice(0, 3).join(', ')})`);
    }
    return converted.get(paint) ?? paint;
  };
}
