// The entry point of the worker. It answers each problem with a message, in order.

import { layOut, type Layout, type Problem } from './layout';

export type Answer = { layout: Layout } | { error: string };

self.onmessage = ({ data }: MessageEvent<Problem>) => self.postMessage(answer(data));

// The first layout takes several times as long as later ones, so it is done while the page waits for its snapshot.
const branches = [1, 2, 3];
layOut({
  sizes: Array.from({ length: 5 }, () => ({ width: 100, height: 40 })),
  edges: [
    [0, 4],
    ...branches.flatMap((branch): Problem['edges'] => [
      [0, branch],
      [branch, 4],
    ]),
  ],
});

function answer(problem: Problem): Answer {
  try {
    return { layout: layOut(problem) };
  } catch (error) {
    return { error: String(error) };
  }
}
