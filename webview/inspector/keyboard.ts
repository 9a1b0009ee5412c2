import type { Camera } from './canvas/camera';
import { deselect, drawnKey, toggleSection, toggleViews } from './place';
import type { Scene } from './scene/scene';
import type { Navigation } from './use-navigation';

interface Controls {
  scene: Scene;
  camera: Camera;
  navigation: Navigation;
  nextColouring: () => void;
}

/** For the legend. */
export const keyHelp = [
  ['↑ ↓', 'Previous or next node'],
  ['← → Enter', 'Fold or open a layer or block'],
  ['PgUp PgDn', 'Previous or next layer'],
  ['Shift+arrows', 'Pan, as do the wheel and a drag'],
  ['+ −', 'Zoom, as does Ctrl+wheel'],
  ['F 0', 'Fit the graph; reading size'],
  ['V', 'Show or fold views'],
  ['W', 'Why this split?'],
  ['C', 'Next colouring'],
  ['M', 'Show or hide memory'],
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

function treeActions({ scene, navigation: { place, setPlace, choose } }: Controls): Actions {
  const { stops, step } = scene;
  const highlighted = drawnKey(place.selection?.key, step, place.showsViews);
  const position = stops.findIndex(({ key }) => key === highlighted);
  const { section, parent, isOpen = false } = stops[position]?.frame ?? {};
  const isOnHeading = section !== undefined && section.key === highlighted;
  const outer = step.sections.findIndex((candidate) => candidate === (parent ?? section));

  const go = (to: { key: string } | undefined) => (): void => to && choose(to.key);
  const toggle = (): void => {
    if (section) setPlace(toggleSection(place, section));
  };
  return {
    ArrowDown: go(stops[position + 1]),
    ArrowUp: go(stops[Math.max(0, position - 1)]),
    ArrowLeft: isOnHeading && isOpen ? toggle : go(isOnHeading ? parent : section),
    ArrowRight: isOnHeading && !isOpen ? toggle : go(stops[position + 1]),
    PageDown: go(step.sections[outer + 1]),
    PageUp: go(step.sections[isOnHeading && !parent ? outer - 1 : outer]),
    Home: go(stops[0]),
    End: go(stops.at(-1)),
    Enter: toggle,
    ' ': toggle,
    Escape: () => setPlace(deselect(place)),
  };
}

function viewActions({ camera, navigation, nextColouring }: Controls): Actions {
  const { setPlace, toggleWhy, tab, setTab } = navigation;
  return {
    '+': () => camera.zoomIn(),
    '=': () => camera.zoomIn(),
    '-': () => camera.zoomOut(),
    '0': () => camera.zoomToRead(),
    f: () => camera.fit(),
    v: () => setPlace(toggleViews),
    w: toggleWhy,
    c: nextColouring,
    m: () => setTab(tab === 'Memory' ? undefined : 'Memory'),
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
