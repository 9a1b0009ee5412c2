import { unescape } from 'node:querystring';
import { InputError } from '../../protocol/errors';

/** A repository on the hub, and which of its models is meant. */
export interface Reference {
  repository: string;
  /** A quantisation, or the path of a file or a folder. */
  choice?: string;
}

const host = /^(https?:\/\/)?(huggingface|hf)\.co\//i;
const pattern = /^(\w[\w.-]*\/\w[\w.-]*)(?:\s*:\s*(.+)|\/(?:blob|resolve|tree)\/main(?:\/(.+?))?)?\/?$/;

/** Reads `owner/repo`, `owner/repo:Q4_K_M`, and the address of a repository or a file as a browser shows it. */
export function parseReference(text: string): Reference {
  const [address = '', query] = text.trim().replace(host, '').split(/[?#]/);
  const [, repository, choice, path] = pattern.exec(unescape(address)) ?? [];
  if (repository) return { repository, choice: choice ?? new URLSearchParams(query).get('show_file_info') ?? path };
  throw new InputError(`"${text}" does not name a model on the hub. Give owner/repo, or owner/repo:Q4_K_M.`);
}
