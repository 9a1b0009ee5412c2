import type { Method, Params, Results } from '../protocol/engine-api';
import { InputError } from '../protocol/errors';
import type { Addon } from './addon';
import { bench } from './bench';
import { listDevices, withFreeHostMemory } from './devices';
import { generate, warm } from './generate';
import type { Job } from './job';
import { writeLogits } from './logits';
import { optionsThatFit } from './fit/fit';
import type { Claims } from './model-pool';
import { withModeChosen } from './modes/automatic';
import { tune } from './modes/tune';
import { profile, readValues } from './replay';
import { inspect, plan } from './snapshots';

export type Handlers = { [M in Method]: (params: Params<M>, job: Job) => Results[M] | Promise<Results[M]> };

export function createHandlers(addon: Addon, claims: Claims): Handlers {
  return {
    devices: () => listDevices(addon).map(withFreeHostMemory),
    load: (target, job) => claims.use(target, job, (model) => model.infoFor(target.role)),
    release() {
      claims.releaseAll();
      return null;
    },
    generate: (request, job) => claims.use(request, job, (model) => generate(model, request, job)),
    warm: (request, job) => claims.use(request, job, (model) => warm(model, request, job)),
    countTokens: (request, job) =>
      claims.use(request, job, (model) => request.texts.map((text) => model.native.tokenize(text).length)),
    logits: (request, job) => claims.use(request, job, (model) => writeLogits(model, request, job)),
    bench: (request, job) => claims.use(request, job, (model) => bench(model, request, job)),
    tune: (request, job) => tune(request, { addon, claims, job }),
    plan: (request) => plan(addon, request),
    async planText({ config }) {
      const options = await optionsThatFit(config, addon, 'plan');
      if (options.mode !== 'tensor') {
        throw new InputError(`There is no plan in ${options.mode} mode. List several devices, and use tensor mode.`);
      }
      return addon.planText(options);
    },
    async verify({ config }) {
      const {
        error,
        tolerance,
        firstDifference = null,
      } = await addon.verify(await optionsThatFit(await withModeChosen(config, addon), addon, 'load'));
      return { ok: error <= tolerance && !firstDifference, error, tolerance, firstDifference };
    },
    inspect: (request, job) => claims.use(request, job, (model) => inspect(addon, model, request)),
    profile: (request, job) => claims.use(request, job, (model) => profile(model, request, job)),
    values: (request, job) => claims.use(request, job, (model) => readValues(model, request, job)),
  };
}
