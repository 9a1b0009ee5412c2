// The entry point of the worker. It answers each problem with a message, in order.

import { layOut, type Layout, type Problem } from './layout';

export type Answer = { layout: Layout } | { error: string };

self.onmessage = ({ data }: MessageEvent<Problem>) => self.postMessage(answer(data));

function answer(problem: Problem): Answer {
  try {
    return { layout: layOut(problem) };
  } catch (error) {
    return { error: String(error) };
  }
}
