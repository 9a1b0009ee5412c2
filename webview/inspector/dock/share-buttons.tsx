import type { VNode } from 'preact';
import type { Colouring } from '../canvas/colouring';
import type { Line } from '../feed/use-feed';
import { Link } from '../panels/link';
import type { Scene } from '../scene/scene';
import { toDot } from '../share/dot';
import { toSvg } from '../share/svg';

interface Props {
  line: Line;
  scene: Scene;
  colouring: Colouring;
  showsViews: boolean;
}

export function ShareButtons({ line: { ask }, scene, colouring, showsViews }: Props): VNode {
  return (
    <div class="share">
      <Link title="As *.shardscope.json, which holds no prompt text" onClick={() => ask({ kind: 'save' })}>
        Save snapshot
      </Link>
      <Link
        title="The graph as it is folded and coloured now"
        onClick={() => ask({ kind: 'export', format: 'svg', text: toSvg(scene, colouring) })}
      >
        Export SVG
      </Link>
      <Link
        title="Every layer, for Graphviz"
        onClick={() => ask({ kind: 'export', format: 'dot', text: toDot(scene.step, showsViews) })}
      >
        Export DOT
      </Link>
    </div>
  );
}
