import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Place } from '../place';
import type { Frame, Scene, Stop } from '../scene/scene';
import type { Camera } from './camera';
import './canvas.css';
import type { Colouring } from './colouring';
import { addDefinitions } from './definitions';
import { drawScene } from './draw-scene';
import { activeId, applyMarks, type Marks } from './marks';

interface Props {
  camera: Camera;
  scene: Scene;
  /** The next scene is being laid out. */
  isStale: boolean;
  colouring: Colouring;
  marks: Marks;
  selection: Place['selection'];
  onSelect: (key: string) => void;
  onToggle: (key: string) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

/** Below this scale, hundreds of headings are in view, and none can be read. */
const minDetailedScale = 0.2;
/** About a block's height. */
const drawnAhead = 1000;

/** Preact owns the SVG element and its events; D3 owns all that is inside. Only frames near the view are drawn. */
export function Canvas({ camera, scene, isStale, colouring, marks, selection, ...on }: Props): VNode {
  const svg = useRef<SVGSVGElement>(null);
  const world = useRef<SVGGElement>(null);
  const revealed = useRef<Place['selection']>(undefined);

  useLayoutEffect(() => {
    if (!svg.current || !world.current) return;
    addDefinitions(svg.current);
    return camera.attach(svg.current, world.current);
  }, [camera]);
  useLayoutEffect(() => camera.follow(scene), [camera, scene]);
  // Only a choice moves the camera. A new snapshot changes the scene, and must not.
  useLayoutEffect(() => {
    if (isStale || revealed.current === selection) return;
    revealed.current = selection;
    const stop = scene.stops.find(({ key }) => key === marks.selected);
    if (stop) camera.reveal(withFirstRows(stop));
  }, [selection, isStale]);
  useLayoutEffect(() => {
    let drawn = '';
    return camera.watch(() => {
      const frames = framesNear(camera, scene);
      const isDetailed = camera.scale >= minDetailedScale;
      const wanted = JSON.stringify([frames[0]?.key, frames.length, isDetailed]);
      if (!world.current || wanted === drawn) return;
      drawn = wanted;
      drawScene(world.current, frames, { scene, colouring, isDetailed });
      applyMarks(world.current, marks);
    });
  }, [camera, scene, colouring, marks]);

  const click = ({ target }: MouseEvent): void => {
    const element = target instanceof Element ? target.closest<SVGElement>('[data-key]') : null;
    const key = element?.dataset.key;
    if (key === undefined) return;
    if (element?.classList.contains('heading')) on.onToggle(key);
    else on.onSelect(key);
  };

  return (
    <svg
      ref={svg}
      class="canvas"
      role="tree"
      aria-label="Compute graph"
      aria-busy={isStale}
      aria-activedescendant={marks.selected && activeId}
      tabindex={0}
      onClick={click}
      onKeyDown={on.onKeyDown}
    >
      <g ref={world} class="world" />
    </svg>
  );
}

function framesNear(camera: Camera, { frames }: Scene): Frame[] {
  const view = camera.view();
  const [top, bottom] = [view.y - drawnAhead, view.y + view.height + drawnAhead];
  return frames.filter(({ y, height }) => y < bottom && y + height > top);
}

/** A section that opens at the lower edge should show more than its heading. */
function withFirstRows(stop: Stop): Stop {
  return stop.key === stop.frame.key ? { ...stop, height: Math.min(stop.frame.height, 260) } : stop;
}
