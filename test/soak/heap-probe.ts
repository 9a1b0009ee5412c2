// Preloaded into each window and engine. At SIGUSR2 it collects the garbage, and writes down what is left.

import { renameSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector/promises';
import { join } from 'node:path';
import { getHeapCodeStatistics } from 'node:v8';

process.on('SIGUSR2', async () => {
  // Unlike `gc()`, this also gives the heap's empty pages back, whose number says nothing of a leak.
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  setImmediate(() => {
    session.disconnect();
    const { heapUsed, external } = process.memoryUsage();
    // Compiled code is left out. It grows for as long as more functions turn hot, and is bounded by their number.
    const { code_and_metadata_size: code, bytecode_and_metadata_size: bytecode } = getHeapCodeStatistics();
    const path = join(__dirname, `heap-${process.pid}`);
    writeFileSync(`${path}.part`, String(heapUsed + external - code - bytecode));
    renameSync(`${path}.part`, path);
  });
});
