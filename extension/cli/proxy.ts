import { UsageError } from '../errors/usage-error';

/** Makes `fetch` follow `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, as the editor does for its extensions and Node does not. */
export async function useProxy(): Promise<void> {
  if (!Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name) && process.env[name])) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  try {
    setGlobalDispatcher(new EnvHttpProxyAgent());
  } catch {
    // Without the value, which may hold a password.
    throw new UsageError('HTTPS_PROXY or HTTP_PROXY is not an address. Give one such as http://proxy:3128.');
  }
}
