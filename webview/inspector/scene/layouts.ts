import type { Layout, Problem } from './layout';

export type Solver = (problem: Problem) => Promise<Layout>;

const maxRemembered = 256;

/** Solves each distinct problem once. A model has few kinds of layer, and its next step has the same ones. */
export function remembering(solve: Solver): Solver {
  const remembered = new Map<string, Promise<Layout>>();
  return (problem) => {
    const key = JSON.stringify(problem);
    const layout = remembered.get(key) ?? solve(problem);
    if (remembered.size >= maxRemembered) remembered.clear();
    remembered.set(key, layout);
    return layout;
  };
}
