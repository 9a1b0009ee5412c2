import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { codeOf, InputError } from '../../protocol/errors';

/** The checkpoint is damaged, or has something that would not survive the conversion. */
export class CheckpointError extends InputError {
  constructor(readonly reason: string) {
    super(`The checkpoint cannot be converted: ${reason}. Use a GGUF version of the model.`);
  }
}

/** Whether a file may be absent is for the schema to say. */
export async function readJson<Value>(folder: string, name: string, schema: z.ZodType<Value>): Promise<Value> {
  return parseJson(await readText(folder, name), name, schema);
}

export async function readText(folder: string, name: string): Promise<string | undefined> {
  try {
    return await readFile(join(folder, name), 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** A schema admits only what the importer handles, so a mismatch is a refusal that names the setting. */
export function parseJson<Value>(text: string | undefined, name: string, schema: z.ZodType<Value>): Value {
  let json: unknown;
  try {
    json = text === undefined ? undefined : JSON.parse(text);
  } catch {
    throw new CheckpointError(`${name} is damaged`);
  }
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  if (text === undefined) throw new CheckpointError(`${name} is missing`);

  const path = result.error.issues[0]?.path ?? [];
  const setting = path.map(String).join('.') || 'content';
  const value = path.reduce<unknown>((parent, key) => (parent as Record<PropertyKey, unknown> | null)?.[key], json);
  if (value === undefined) throw new CheckpointError(`${name} has no ${setting}`);
  throw new CheckpointError(`${name} has the unsupported ${setting} ${JSON.stringify(value).slice(0, 80)}`);
}
