import { onTestFinished, vi } from 'vitest';
import { patience } from '../../../extension/models/hub/request';
import { serveHub, type Repositories } from '../../support/hub';

export { faults } from '../../support/hub';

/** A model hub on loopback, which `HF_ENDPOINT` names for the rest of the test. */
export async function localHub(repositories: Repositories) {
  const hub = await serveHub(repositories);
  vi.stubEnv('HF_ENDPOINT', `${hub.url}/`);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await hub.close();
  });
  return hub;
}

/** Shortens the downloader's waits for the rest of the test. */
export function hurry(waits: Partial<typeof patience> = { firstPauseMs: 1 }): void {
  const usual = { ...patience };
  Object.assign(patience, waits);
  onTestFinished(() => void Object.assign(patience, usual));
}
