import { buffer } from 'node:stream/consumers';
import { listFiles } from '@huggingface/hub';
import { InputError, messageOf } from '../../errors/errors';
import { attempts, PassingFault, remedyFor, request, retrying, type Answer, type RequestOptions } from './request';

export interface HubFile {
  repository: string;
  /** Within its repository. */
  path: string;
  url: string;
  bytes: number;
  /** The hub knows a large file by its SHA-256, and a small one by its Git object id. */
  digest: { kind: 'sha256' | 'git'; hex: string };
}

export interface HubAccess extends RequestOptions {
  /** For a gated or private repository. */
  token?: string;
  /** A branch, a tag or a commit. By default the main branch. */
  revision?: string;
}

/** The hub works, but will not serve this repository: it is gated, private, blocked or gone. */
export class RefusedError extends InputError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export async function listRepository(repository: string, access: HubAccess): Promise<HubFile[]> {
  const hub = hubUrl();
  const { revision = 'main' } = access;
  const fetchPage = async (url: string): Promise<Response> => {
    const { body, headers, isTokenRefused } = await askHub({ repository, url }, access);
    if (isTokenRefused) {
      access.onNotice?.(
        `Your access token has expired or is wrong. Going on without it; make a new one at ${tokenPage()}.`,
      );
    }
    return new Response(await buffer(body), { headers });
  };
  const ask: typeof fetch = (url) => retrying(() => fetchPage(url as string), attempts.forListing, access);

  const files: HubFile[] = [];
  try {
    for await (const entry of listFiles({ repo: repository, revision, hubUrl: hub, recursive: true, fetch: ask })) {
      const { type, path, size, oid = '', lfs } = entry;
      if (type !== 'file') continue;
      const url = `${hub}/${repository}/resolve/${[revision, ...path.split('/')].map(encodeURIComponent).join('/')}`;
      const digest = lfs ? ({ kind: 'sha256', hex: lfs.oid } as const) : ({ kind: 'git', hex: oid } as const);
      files.push({ repository, path, url, bytes: size, digest });
    }
  } catch (error) {
    access.signal?.throwIfAborted();
    throw explainListing(error);
  }
  return files;
}

/** One request, whose answer is `ok`. */
export async function askHub(
  { repository, url }: Pick<HubFile, 'repository' | 'url'>,
  access: HubAccess,
  headers: Record<string, string> = {},
): Promise<Answer & { isTokenRefused?: boolean }> {
  const { token, signal } = access;
  // `fetch` drops the token when it is sent on to another host, as it is for every large file.
  const answer = await request(url, { ...headers, ...authorization(token) }, signal);
  if (answer.ok) return answer;
  // The hub refuses an expired token even where it needs none.
  const anonymous = token && answer.status === 401 ? await request(url, headers, signal) : undefined;
  if (!anonymous?.ok) throw errorForStatus(answer.status, repository, access);
  return { ...anonymous, isTokenRefused: true };
}

function authorization(token: string | undefined): Record<string, string> {
  // Checked here, since `fetch` would quote a bad one in its error.
  if (token && !/^[!-~]+$/.test(token)) {
    throw new InputError(`The access token has spaces or other stray characters. Copy it anew from ${tokenPage()}.`);
  }
  return token ? { authorization: `Bearer ${token}` } : {};
}

function errorForStatus(status: number, repository: string, access: HubAccess): InputError {
  if (![401, 403, 404].includes(status)) {
    return new InputError(
      `The request for ${repository} was answered with status ${status}. Check any proxy or mirror.`,
    );
  }
  const refusal = `${hubUrl()} refused ${repository} with status ${status}.`;
  return new RefusedError(status, `${refusal} ${remedyForRefusal(status, repository, access)}`);
}

function remedyForRefusal(status: number, repository: string, { token, revision }: HubAccess): string {
  if (status === 404) return revision ? `Check the name, and that it has the revision ${revision}.` : 'Check the name.';
  const gate = `If it is gated, accept its terms at ${hubUrl()}/${repository}`;
  const giveToken = `token from ${tokenPage()} as HF_TOKEN or in the editor.`;
  // Without a token, the hub gives a name that it does not know the same answer as a private one.
  if (!token) return `Check the name. ${gate}, and give a ${giveToken}`;
  return status === 401
    ? `Your access token has expired or is wrong, and no public repository has that name. Give a new ${giveToken}`
    : `${gate}, and check that your token may read it.`;
}

const tokenPage = (): string => `${hubUrl()}/settings/tokens`;

function explainListing(error: unknown): InputError {
  const remedy = 'Check the connection, set HF_ENDPOINT to a mirror, or choose a GGUF file that you have.';
  if (error instanceof PassingFault) return new InputError(`${error.message}. ${remedyFor(error, remedy)}`);
  if (error instanceof InputError) return error;
  return new InputError(`${hubUrl()} did not answer with a list of files (${messageOf(error)}). ${remedy}`);
}

function hubUrl(): string {
  const url = process.env.HF_ENDPOINT || 'https://huggingface.co';
  if (/^\s*https?:/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, '');
  throw new InputError(`HF_ENDPOINT is "${url}". It must be a whole address that starts with https:// or http://.`);
}
