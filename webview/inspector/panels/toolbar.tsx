import type { VNode } from 'preact';
import { IconButton } from '../../common/toolkit';
import type { Camera } from '../canvas/camera';
import { foldAll, toggleViews, type Place } from '../place';

interface Props {
  camera: Camera;
  place: Place;
  onPlace: (place: Place) => void;
  onLegend: () => void;
  onRefresh: () => void;
}

export function Toolbar({ camera, place, onPlace, onLegend, onRefresh }: Props): VNode {
  return (
    <div class="toolbar">
      <label title="Draw views, reshapes and permutations as nodes (V)">
        <input type="checkbox" checked={place.showsViews} onChange={() => onPlace(toggleViews(place))} />
        Views
      </label>
      <IconButton icon="collapse-all" label="Fold all layers" onClick={() => onPlace(foldAll(place))} />
      <IconButton icon="zoom-out" label="Zoom out" onClick={() => camera.zoomOut()} />
      <IconButton icon="zoom-in" label="Zoom in" onClick={() => camera.zoomIn()} />
      <IconButton icon="screen-full" label="Fit the graph" onClick={() => camera.fit()} />
      <IconButton icon="refresh" label="Refresh" onClick={onRefresh} />
      <IconButton icon="question" label="Legend" onClick={onLegend} />
    </div>
  );
}
