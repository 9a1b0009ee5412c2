import * as z from 'zod';

export type Versioned<Content> =
  { kind: 'sound'; content: Content } | { kind: 'newer'; version: number } | { kind: 'damaged' };

/** `readers` has a schema for each version from 1, which gives the content as this release knows it. */
export function decodeVersioned<Content>(text: string, readers: z.ZodType<Content>[]): Versioned<Content> {
  const json = parseJson(text);
  const version = z.object({ version: z.int() }).safeParse(json).data?.version ?? 0;
  if (version > readers.length) return { kind: 'newer', version };
  const content = readers[version - 1]?.safeParse(json).data;
  return content === undefined ? { kind: 'damaged' } : { kind: 'sound', content };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
