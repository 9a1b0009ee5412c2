import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { z } from 'zod';
import { formatBytes } from '../../base/bytes';
import { printable } from '../../base/text';
import { codeOf, InputError } from '../../errors/errors';
import { checkpointLimits } from '../limits';

/** The checkpoint is damaged, or has something that would not survive the conversion. */
export class CheckpointError extends InputError {
  readonly reason: string;

  /** `cause` may quote the checkpoint's files. */
  constructor(cause: string) {
    const reason = printable(cause.length > longestReason ? `${cause.slice(0, longestReason)}…` : cause);
    super({ code: 'checkpointUnconvertible', reason });
    this.reason = reason;
  }
}

const longestReason = 400;

/** For what is read whole: a file of settings, or a header. `what` is its name. */
export function checkSize(what: string, bytes: number): void {
  const limit = what === 'tokenizer.json' ? checkpointLimits.tokenizerBytes : checkpointLimits.settingsBytes;
  if (bytes > limit)
    throw new CheckpointError(`${what} has ${formatBytes(bytes)}, over the limit of ${formatBytes(limit)}`);
}

/** Whether a file may be absent is for the schema to say. */
export async function readJson<Value>(folder: string, name: string, schema: z.ZodType<Value>): Promise<Value> {
  return parseJson(await readText(folder, name), name, schema);
}

export async function readText(folder: string, name: string): Promise<string | undefined> {
  try {
    checkSize(name, (await stat(join(folder, name))).size);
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

  const [issue] = result.error.issues;
  const path = issue?.path ?? [];
  const setting = path.map(String).join('.') || 'content';
  const value = path.reduce<unknown>((parent, key) => (parent as Record<PropertyKey, unknown> | null)?.[key], json);
  if (value === undefined) throw new CheckpointError(`${name} has no ${setting}`);
  if (issue?.code === 'too_big' && typeof value === 'number') {
    throw new CheckpointError(`${name} has the ${setting} ${value}, over the limit of ${issue.maximum}`);
  }
  throw new CheckpointError(`${name} has the unsupported ${setting} ${JSON.stringify(value).slice(0, 80)}`);
}
