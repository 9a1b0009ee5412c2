import { readFile } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import * as z from 'zod';
import { siteOf, type Site } from './sites';

const taskSchema = z.object({ prompt: z.string(), canonical_solution: z.string(), suffix: z.string() });

/** HumanEval's single-line infilling tasks, from a file of JSON lines that may be gzipped. Empty lines are left out. */
export async function readTasks(path: string): Promise<Site[]> {
  const bytes = await readFile(path);
  const lines = (path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString().trim().split('\n');
  return lines.flatMap((json, index) => {
    const { prompt, canonical_solution: solution, suffix } = taskSchema.parse(JSON.parse(json));
    if (solution.trim() === '') return [];
    const file = { id: `task ${index}`, path: 'solution.py', repository: 'tasks' };
    return siteOf(file, prompt.split('\n').slice(0, -1), [solution.trimEnd()], suffix.split('\n'));
  });
}
