import { z } from 'zod';
import { snapshotSchema } from './snapshot';

/** From the graph panel to the extension. */
export const fromInspectorSchema = z.discriminatedUnion('kind', [
  /** The page has loaded and shows nothing yet. */
  z.object({ kind: z.literal('ready') }),
  z.object({ kind: z.literal('refresh') }),
]);

/** From the extension to the graph panel. */
export const toInspectorSchema = z.discriminatedUnion('kind', [
  /** Replaces the snapshot, and ends the status before it. */
  z.object({ kind: z.literal('snapshot'), snapshot: snapshotSchema }),
  /** Why there is no new snapshot, or none yet. */
  z.object({ kind: z.literal('status'), text: z.string(), isError: z.boolean() }),
]);

export type FromInspector = z.infer<typeof fromInspectorSchema>;
export type ToInspector = z.infer<typeof toInspectorSchema>;
