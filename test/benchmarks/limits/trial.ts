// The process of one measurement. Its argument is an `Order`, and it prints the `Figures`, both as JSON.

import { EngineClient } from '../../../extension/client/engine-client';
import { privateEngine } from '../../../extension/client/engine-location';
import { InputError } from '../../../extension/errors/errors';
import { dist } from '../../../scripts/lib/paths';
import { memoryOf } from '../../../scripts/lib/process-memory';
import { main } from '../../../scripts/lib/shell';
import type { Given } from './input';
import { inputs, type InputName } from './inputs';

export interface Order extends Given {
  name: InputName;
}

/** The bytes are those by which a process's peak exceeds its memory at the start. */
export interface Figures {
  milliseconds: number;
  clientBytes: number;
  engineBytes: number;
}

main(async () => {
  const engine = new EngineClient(privateEngine(dist));
  try {
    console.log(JSON.stringify(await measure(JSON.parse(process.argv[2] ?? '') as Order, engine)));
  } finally {
    engine.dispose();
  }
});

async function measure(order: Order, engine: EngineClient): Promise<Figures> {
  const { prepare, excessive, refusal } = inputs[order.name];
  let enginePid: number | undefined;
  engine.on('started', ({ pid }) => (enginePid = pid));
  const work = await prepare(order, engine);

  const [clientBefore, engineBefore] = [await memoryOf(process.pid), await memoryOf(enginePid)];
  const start = performance.now();
  await (order.size === excessive ? expectRefusal(work(), refusal) : work());
  return {
    milliseconds: performance.now() - start,
    clientBytes: (await memoryOf(process.pid)).peakBytes - clientBefore.bytes,
    engineBytes: (await memoryOf(enginePid)).peakBytes - engineBefore.bytes,
  };
}

async function expectRefusal(attempt: Promise<unknown>, message: RegExp): Promise<void> {
  try {
    await attempt;
  } catch (error) {
    if (error instanceof InputError && message.test(error.message)) return;
    throw error;
  }
  throw new Error('An input past its limit was not refused.');
}
