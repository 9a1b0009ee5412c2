import * as z from 'zod';
import { type SystemLimits } from '../errors/wording/engine';

const limit = z.object({ soft: z.number() }).optional().catch(undefined);
const reportSchema = z.object({
  userLimits: z.object({ max_user_processes: limit, virtual_memory_bytes: limit, virtual_memory_kbytes: limit }),
});

/** The engine inherits this process's limits. */
export function readSystemLimits(): SystemLimits {
  const limits = reportSchema.safeParse(process.report.getReport()).data?.userLimits;
  // Older versions of Node give bytes under the other name.
  const addressSpace = limits?.virtual_memory_bytes ?? limits?.virtual_memory_kbytes;
  return { threads: limits?.max_user_processes?.soft, addressSpaceBytes: addressSpace?.soft };
}
