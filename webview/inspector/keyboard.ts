import type { Camera } from './canvas/camera';
import { deselect, highlightedKey, toggleSection, toggleViews, type Place } from './place';
import type { Scene } from './scene/scene';

interface Controls {
  scene: Scene;
  camera: Camera;
  place: Place;
  setPlace: (place: Place) => void;
  choose: (key: string) => void;
}

/** For the legend. */
export const keyHelp = [
  ['↑ ↓', 'Previous or next node'],
  ['← → Enter', 'Fold or open the layer'],
  ['PgUp PgDn', 'Previous or next layer'],
  ['Shift+arrows', 'Pan, as do the wheel and a drag'],
  ['+ −', 'Zoom, as does Ctrl+wheel'],
  ['F 0', 'Fit the graph; reading size'],
  ['V', 'Show or fold views'],
  ['/', 'Search'],
  ['Esc', 'Clear the selection'],
] as const;

const panStep = 80;

/** The graph's keys. Moving and folding work as in a tree, whose branches are the sections. */
export function handleKey(event: KeyboardEvent, controls: Controls): void {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isPan = event.shiftKey && event.key.startsWith('Arrow');
  const actions = isPan ? panActions(controls) : { ...treeActions(controls), ...viewActions(controls) };
  const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action) return;
  event.preventDefault();
  action();
}

type Actions = Record<string, () => void>;

function treeActions({ scene, place, setPlace, choose }: Controls): Actions {
  const { stops, frames } = scene;
  const highlighted = highlightedKey(place, scene.step);
  const position = stops.findIndex(({ key }) => key === highlighted);
  const stop = stops[position];
  const section = stop?.frame.key;
  const isOnHeading = section !== undefined && section === highlighted;
  const isOpen = stop?.frame.body !== undefined;
  const frame = frames.findIndex(({ key }) => key === section);

  const go = (to: { key: string } | undefined) => (): void => to && choose(to.key);
  const toggle = (): void => {
    if (section) setPlace(toggleSection(place, section));
  };
  return {
    ArrowDown: go(stops[position + 1]),
    ArrowUp: go(stops[Math.max(0, position - 1)]),
    ArrowLeft: isOnHeading && isOpen ? toggle : go(stop?.frame),
    ArrowRight: isOnHeading && !isOpen ? toggle : go(stops[position + 1]),
    PageDown: go(frames[frame + 1]),
    PageUp: go(frames[isOnHeading ? frame - 1 : frame]),
    Home: go(stops[0]),
    End: go(stops.at(-1)),
    Enter: toggle,
    ' ': toggle,
    Escape: () => setPlace(deselect(place)),
  };
}

function viewActions({ camera, place, setPlace }: Controls): Actions {
  return {
    '+': () => camera.zoomIn(),
    '=': () => camera.zoomIn(),
    '-': () => camera.zoomOut(),
    '0': () => camera.zoomToRead(),
    f: () => camera.fit(),
    v: () => setPlace(toggleViews(place)),
  };
}

function panActions({ camera }: Controls): Actions {
  return {
    ArrowLeft: () => camera.pan(-panStep, 0),
    ArrowRight: () => camera.pan(panStep, 0),
    ArrowUp: () => camera.pan(0, -panStep),
    ArrowDown: () => camera.pan(0, panStep),
  };
}
