import { unescape } from 'node:querystring';
import { InputError } from '../../errors/errors';

/** A repository on the hub, and which of its models is meant. */
export interface Reference {
  repository: string;
  /** A branch, a tag or a commit, unless it is the main branch. */
  revision?: string;
  /** A quantisation, or the path of a file or a folder. */
  choice?: string;
}

const host = /^(https?:\/\/)?(www\.)?(huggingface|hf)\.co\//i;
/** The hub leaves the slashes of a pull request's revision as they are, and escapes those of any other. */
const page = /\/(?:blob|resolve|raw|tree|commit)\/(refs\/pr\/\d+|[^/]+)(?:\/(.+?))?/;
const pattern = new RegExp(String.raw`^(\w[\w.-]*/\w[\w.-]*)(?:\s*(?::|%3A)\s*(.+)|${page.source})?/?$`);

/** Reads `owner/repo`, `owner/repo:Q4_K_M`, and the address of a repository, a commit or a file as a browser shows it. */
export function parseReference(text: string): Reference {
  const [address = '', query] = text.trim().replace(host, '').split(/[?#]/);
  const groups: (string | undefined)[] = pattern.exec(address) ?? [];
  const [, repository, choice, revision, path] = groups.map((group) => group && unescape(group));
  if (!repository) {
    throw new InputError({ code: 'badReference', text });
  }
  return {
    repository,
    revision: revision === 'main' ? undefined : revision,
    choice: choice ?? new URLSearchParams(query).get('show_file_info') ?? path,
  };
}
