import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { huggingFaceHome } from '../discovery/places';

/** The access token that Hugging Face's own tools would use. */
export async function ambientToken(): Promise<string | undefined> {
  const { HF_TOKEN, HF_TOKEN_PATH } = process.env;
  const token = HF_TOKEN || (await readFile(HF_TOKEN_PATH || join(huggingFaceHome(), 'token'), 'utf8').catch(() => ''));
  return token.trim() || undefined;
}
