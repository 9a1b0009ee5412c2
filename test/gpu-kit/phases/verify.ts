import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { checkCards } from '../../../extension/check/check';
import { formatReport, verdictOf } from '../../../extension/check/report';
import { pathsOf } from '../../benchmarks/speed/contenders';
import { loadOnPath } from '../compare';
import type { Devices, Rig } from '../rig';
import type { Steps } from '../steps';

/** Lists the devices, compares a model with the CPU on every path, and runs the check that users run. */
export async function verify(steps: Steps, rig: Rig) {
  for (const devices of [rig.cards(2), rig.vulkan]) {
    await steps.take(`devices: ${devices.title}`, devices, 200, async ({ cli }) => {
      const listed = await cli('devices');
      const missing = devices.names.filter((name) => !listed.includes(name));
      if (missing.length > 0) throw new Error(`${missing.join()} is not listed`);
      return listed
        .split('\n')
        .find((line) => line.startsWith(devices.names[0]))!
        .replace(/\s+/g, ' ');
    });
    await verifyEveryPath(steps, rig, devices);
  }
  await verifyEveryPath(steps, rig, rig.cards(3));

  const devices = rig.cards(2);
  await steps.take(`check: ${devices.title}`, devices, 240, async ({ engine, signal }) => {
    const report = await checkCards(engine, { devices: devices.names, signal });
    await writeFile(join(steps.folder, 'check.md'), formatReport(report));
    // Or the later phases would not run with nothing set.
    await engine.call('endCheck', { config: { model: '', devices: devices.names }, passed: [], failed: [] });
    if (!report.ok) throw new Error(verdictOf(report));
    return `see check.md; it chose ${report.chosen}`;
  });
}

async function verifyEveryPath(steps: Steps, rig: Rig, devices: Devices) {
  for (const path of pathsOf(devices.names.join())) {
    const attempt = (title: string, env: Devices['env']) =>
      steps.take(`verify: ${title}, ${path}`, { env }, 90, async ({ engine }) => {
        const config = await loadOnPath(
          engine,
          { model: await rig.model('small'), devices: devices.names, context: 256 },
          path,
        );
        const { ok, error, firstDifference } = await engine.call('verify', { config });
        if (!ok) throw new Error(`error ${error}, first in ${firstDifference?.node}`);
        return `error ${error?.toExponential(1)}`;
      });
    // A driver may refuse a programmatic launch that follows work on another card.
    if (!(await attempt(devices.title, devices.env)) && 'GGML_CUDA_DEVICES' in devices.env)
      await attempt(`${devices.title} without PDL`, { ...devices.env, GGML_CUDA_PDL: '0' });
  }
}
