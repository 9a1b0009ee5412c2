import type { Layout } from './layout';
import type { Answer } from './layout-worker';
import type { Solver } from './layouts';

/** The text of `layout-worker.ts`, put here by the bundler: a webview starts workers only from blob and data URLs. */
declare const LAYOUT_WORKER_SOURCE: string;

/** Starts the worker, which lives as long as the page. */
export function startWorkerSolver(): Solver {
  const worker = new Worker(URL.createObjectURL(new Blob([LAYOUT_WORKER_SOURCE], { type: 'text/javascript' })));
  const waiting: ((answer: Answer) => void)[] = [];
  let breakdown: Answer | undefined;

  worker.onmessage = ({ data }: MessageEvent<Answer>) => waiting.shift()?.(data);
  worker.onerror = () => {
    breakdown = { error: 'the layout worker could not start' };
    for (const settle of waiting.splice(0)) settle(breakdown);
  };
  return async (problem): Promise<Layout> => {
    worker.postMessage(problem);
    const answer = breakdown ?? (await new Promise<Answer>((resolve) => waiting.push(resolve)));
    if ('error' in answer) throw new Error(answer.error);
    return answer.layout;
  };
}
