import type { VNode } from 'preact';
import { IconButton } from '../../common/toolkit';
import type { Camera } from '../canvas/camera';
import type { ColourMode } from '../canvas/colouring';
import { host } from '../feed/host';
import type { Line } from '../feed/use-feed';
import { foldAll, toggleViews } from '../place';
import type { Navigation } from '../use-navigation';
import { Select } from './select';

interface Props {
  line: Line;
  camera: Camera;
  navigation: Navigation;
  colour: { mode: ColourMode; modes: ColourMode[]; onChoose: (mode: ColourMode) => void };
  onLegend: () => void;
}

export function Toolbar({ line, camera, navigation: { place, setPlace }, colour, onLegend }: Props): VNode {
  return (
    <div class="toolbar">
      <Select
        label="Colour by"
        value={colour.mode}
        values={colour.modes}
        format={(mode) => `Colour by ${mode}`}
        onChoose={colour.onChoose}
      />
      <label title="Draw views, reshapes and permutations as nodes (V)">
        <input type="checkbox" checked={place.showsViews} onChange={() => setPlace(toggleViews)} />
        Views
      </label>
      <IconButton icon="collapse-all" label="Fold all layers" onClick={() => setPlace(foldAll)} />
      <IconButton icon="zoom-out" label="Zoom out" onClick={() => camera.zoomOut()} />
      <IconButton icon="zoom-in" label="Zoom in" onClick={() => camera.zoomIn()} />
      <IconButton icon="screen-full" label="Fit the graph" onClick={() => camera.fit()} />
      {line.subject?.kind === 'engine' && (
        <IconButton
          icon="beaker"
          label="Verify against the unsharded model"
          disabled={line.pending.includes('verify')}
          onClick={() => line.ask({ kind: 'verify' })}
        />
      )}
      <IconButton icon="refresh" label="Refresh" onClick={() => host.post({ kind: 'refresh' })} />
      <IconButton icon="question" label="Legend" onClick={onLegend} />
    </div>
  );
}
