import { InputError } from '../../protocol/errors';

/** A repository on the hub, and which of its models is meant. */
export interface Reference {
  repository: string;
  /** A quantisation, or a file's path. */
  choice?: string;
}

const pattern =
  /^(?:(?:https?:\/\/)?(?:huggingface|hf)\.co\/)?(\w[\w.-]*\/\w[\w.-]*)(?:\s*:\s*(\S+)|\/(?:blob|resolve)\/main\/([^?#]+).*|\/?(?:tree\/main\/?)?(?:[?#].*)?)$/i;

/** Reads `owner/repo`, `owner/repo:Q4_K_M`, and the address of a repository or a file as a browser shows it. */
export function parseReference(text: string): Reference {
  const [, repository, choice, file] = pattern.exec(text.trim()) ?? [];
  if (repository) return { repository, choice: choice ?? file };
  throw new InputError(`"${text}" does not name a model on the hub. Give owner/repo, or owner/repo:Q4_K_M.`);
}
