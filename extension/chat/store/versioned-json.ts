import * as z from 'zod';

export type Versioned<Content> =
  { kind: 'sound'; content: Content } | { kind: 'newer'; version: number } | { kind: 'damaged' };

/** `schema` is that of a file of `version`, apart from the field that says so. */
export function decodeVersioned<Content>(
  text: string,
  version: number,
  schema: z.ZodType<Content>,
): Versioned<Content> {
  const json = parseJson(text);
  const found = z.object({ version: z.int() }).safeParse(json).data?.version ?? 0;
  if (found > version) return { kind: 'newer', version: found };
  const content = found === version ? schema.safeParse(json).data : undefined;
  return content === undefined ? { kind: 'damaged' } : { kind: 'sound', content };
}

export const describeNewer = (path: string, found: number, version: number): string =>
  `${path} has format ${found}, and this Shardscope reads up to format ${version}. ` +
  'It is left as it is. Update Shardscope to open it.';

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
