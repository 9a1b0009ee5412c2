import * as z from 'zod';
import { formatBytes } from '../base/bytes';

const limit = z.object({ soft: z.number() }).optional().catch(undefined);
const reportSchema = z.object({
  userLimits: z.object({ max_user_processes: limit, virtual_memory_bytes: limit, virtual_memory_kbytes: limit }),
});

export const describeLackOfThreads = (): string =>
  `The system gave it too few threads, or too little memory for them. ${raiseLimits()}`;

/** The engine inherits this process's limits. A container's own are not among them. */
export function raiseLimits(): string {
  const limits = reportSchema.safeParse(process.report.getReport()).data?.userLimits;
  const threads = limits?.max_user_processes?.soft;
  // Older versions of Node give bytes under the other name.
  const bytes = (limits?.virtual_memory_bytes ?? limits?.virtual_memory_kbytes)?.soft;
  const named = [
    threads === undefined ? [] : `your processes and threads (ulimit -u is ${threads})`,
    bytes === undefined ? [] : `address space (ulimit -v is ${formatBytes(bytes)})`,
    'the tasks and the memory of any container',
  ].flat();
  return `End other programs, or raise the limit on ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(named)}.`;
}
