import type { Method, Params, Results } from '../protocol/engine-api';
import type { Addon } from './addon';
import { listDevices } from './devices';
import { generate } from './generate';
import type { Job } from './job';
import { writeLogits } from './logits';
import type { Claims } from './model-pool';
import { liveSnapshot, plannedSnapshot } from './snapshots';
import { nativeOptions } from './native-options';

export type Handlers = { [M in Method]: (params: Params<M>, job: Job) => Results[M] | Promise<Results[M]> };

export function createHandlers(addon: Addon, claims: Claims): Handlers {
  return {
    devices: () => listDevices(addon),
    load: (target, job) => claims.use(target, job, (model) => model.info),
    generate: (request, job) => claims.use(request, job, (model) => generate(model, request, job)),
    logits: (request, job) => claims.use(request, job, (model) => writeLogits(model, request, job)),
    plan: ({ config, batch }) => plannedSnapshot(addon, nativeOptions(config, addon), batch),
    planText: ({ config }) => addon.planText(nativeOptions(config, addon)),
    async verify({ config }) {
      const { error, tolerance, firstDifference = null } = await addon.verify(nativeOptions(config, addon));
      return { ok: error <= tolerance && !firstDifference, error, tolerance, firstDifference };
    },
    inspect: (target, job) =>
      claims.use(
        target,
        job,
        async (model) => (await liveSnapshot(model, target.role)) ?? plannedSnapshot(addon, model.options, 1),
      ),
  };
}
