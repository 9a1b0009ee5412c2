import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Place } from '../place';
import type { Scene, Stop } from '../scene/scene';
import type { Target } from '../step/step';
import type { Camera } from './camera';
import './canvas.css';
import { drawScene } from './draw-scene';
import { activeId, markMatches, markSelection } from './marks';

interface Props {
  camera: Camera;
  scene: Scene;
  selection: Place['selection'];
  highlighted: string | undefined;
  matches: Target[] | undefined;
  onSelect: (key: string) => void;
  onToggle: (key: string) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

/** Preact owns the SVG element and its events; D3 owns all that is inside `.world`. */
export function Canvas({ camera, scene, selection, highlighted, matches, ...on }: Props): VNode {
  const svg = useRef<SVGSVGElement>(null);
  const world = useRef<SVGGElement>(null);

  useLayoutEffect(() => {
    if (svg.current && world.current) return camera.attach(svg.current, world.current);
  }, [camera]);
  useLayoutEffect(() => {
    if (world.current) drawScene(world.current, scene);
    camera.follow(scene);
  }, [camera, scene]);
  useLayoutEffect(() => {
    if (world.current) markSelection(world.current, highlighted);
  }, [scene, highlighted]);
  useLayoutEffect(() => {
    if (world.current) markMatches(world.current, scene, matches);
  }, [scene, matches]);
  // Only a choice moves the camera. A new snapshot changes the scene, and must not.
  useLayoutEffect(() => {
    const stop = scene.stops.find(({ key }) => key === highlighted);
    if (stop) camera.reveal(withFirstRows(stop));
  }, [selection]);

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
      aria-activedescendant={highlighted && activeId}
      tabindex={0}
      onClick={click}
      onKeyDown={on.onKeyDown}
    >
      <defs>
        <pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <rect width="2.5" height="6" />
        </pattern>
        <marker
          id="arrow"
          viewBox="0 0 6 6"
          refX="6"
          refY="3"
          markerWidth="6"
          markerHeight="6"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 0L6 3L0 6z" />
        </marker>
      </defs>
      <g ref={world} class="world" />
    </svg>
  );
}

/** A section that opens at the lower edge should show more than its heading. */
function withFirstRows(stop: Stop): Stop {
  return stop.key === stop.frame.key ? { ...stop, height: Math.min(stop.frame.height, 200) } : stop;
}
