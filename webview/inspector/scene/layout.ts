import { Graph, layout, type EdgeLabel, type GraphLabel, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { Box, Size } from './metrics';

/** Plain data in and out, without names: layers of the same structure have the same problem. */
export interface Problem {
  sizes: Size[];
  edges: [from: number, to: number][];
}

export interface Layout extends Size {
  boxes: Box[];
  routes: Point[][];
}

const maxRemembered = 64;
const remembered = new Map<string, Layout>();

/** Top to bottom. A model has few kinds of layer, so nearly every call is answered from memory. */
export function layOut(problem: Problem): Layout {
  const key = JSON.stringify(problem);
  const result = remembered.get(key) ?? solve(problem);
  if (remembered.size >= maxRemembered) remembered.clear();
  remembered.set(key, result);
  return result;
}

function solve({ sizes, edges }: Problem): Layout {
  if (sizes.length === 0) return { width: 0, height: 0, boxes: [], routes: [] };

  const whole: GraphLabel = { ranksep: 22, nodesep: 18, edgesep: 14 };
  const nodes = sizes.map((size): NodeLabel => ({ ...size }));
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph(whole);
  nodes.forEach((node, index) => graph.setNode(String(index), node));
  const labels = edges.map(([from, to]) => {
    const label: EdgeLabel = {};
    graph.setEdge(String(from), String(to), label);
    return label;
  });

  layout(graph);
  return {
    width: whole.width ?? 0,
    height: whole.height ?? 0,
    boxes: nodes.map(({ x = 0, y = 0, width, height }) => ({ x: x - width / 2, y: y - height / 2, width, height })),
    routes: labels.map(({ points = [] }) => points),
  };
}
