import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Camera } from './canvas/camera';
import { Canvas } from './canvas/canvas';
import { handleKey } from './keyboard';
import { Details } from './panels/details';
import { Header } from './panels/header';
import { Legend } from './panels/legend';
import { Search } from './panels/search';
import { Toolbar } from './panels/toolbar';
import { deselect, firstPlace, highlightedKey, select, toggleSection } from './place';
import { Stage } from './scene/scene';
import { search } from './step/search';
import type { Step } from './step/step';

/** The graph of a step, with the panels around it. */
export function Workspace({ step, onRefresh }: { step: Step; onRefresh: () => void }): VNode {
  const [place, setPlace] = useState(() => firstPlace(step));
  const [query, setQuery] = useState('');
  const [wantsLegend, setWantsLegend] = useState(false);
  const [camera] = useState(() => new Camera());

  const stage = useMemo(() => new Stage(step, place.showsViews), [step, place.showsViews]);
  const scene = useMemo(() => stage.arrange(place.open), [stage, place.open]);
  const matches = useMemo(() => search(step, query), [step, query]);
  const target = place.selection && step.find(place.selection.key);
  const highlighted = highlightedKey(place, step);

  const choose = (key: string): void => {
    setPlace((current) => select(current, step, key));
    setWantsLegend(false);
  };
  const chooseAndFocus = (key: string): void => {
    choose(key);
    camera.focus();
  };
  const closeDetails = (): void => {
    setPlace(deselect);
    camera.focus();
  };

  return (
    <div class="workspace">
      <Header snapshot={step.snapshot}>
        <Search step={step} query={query} matches={matches} onQuery={setQuery} onChoose={chooseAndFocus} />
        <Toolbar
          camera={camera}
          place={place}
          onPlace={setPlace}
          onLegend={() => setWantsLegend(!wantsLegend)}
          onRefresh={onRefresh}
        />
      </Header>
      <Canvas
        camera={camera}
        scene={scene}
        selection={place.selection}
        highlighted={highlighted}
        matches={matches}
        onSelect={choose}
        onToggle={(key) => setPlace((current) => toggleSection(current, key))}
        onKeyDown={(event) => handleKey(event, { scene, camera, place, setPlace, choose })}
      />
      {target && !wantsLegend ? (
        <Details
          step={step}
          node={target.node}
          showsViews={place.showsViews}
          onChoose={choose}
          onClose={closeDetails}
        />
      ) : (
        <Legend isWanted={wantsLegend} />
      )}
    </div>
  );
}
