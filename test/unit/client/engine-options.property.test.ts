import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseEngineOptions } from '../../../extension/client/engine-options';
import { InputError } from '../../../extension/errors/errors';
import { engineConfigSchema, engineOptionNames } from '../../../extension/protocol/options/engine-config';
import { builtInDrafts, cacheTypes, options } from '../../../extension/protocol/options/table';
import { maxDevices } from '../../../extension/protocol/options/value-types';

const perDevice = <Value>(item: fc.Arbitrary<Value>) =>
  fc.array(item, { minLength: 1, maxLength: maxDevices, size: 'max' });
const bytes = fc.integer({ min: 1, max: 2 ** 40 });
const cacheType = fc.constantFrom(...cacheTypes);

const configs = fc.record(
  {
    model: fc.constantFrom('/a.gguf', '/my models/a,b.gguf'),
    devices: perDevice(fc.constantFrom('cpu', 'CUDA1', 'Vulkan0')),
    mode: fc.constantFrom(...Object.keys(options.mode.type.choices)),
    split: perDevice(fc.nat(400).map((quarters) => quarters / 4)),
    memory: perDevice(bytes.map((count) => count + 1023)),
    maxBuffer: bytes,
    gpuLayers: fc.nat(9999),
    expertsOnHost: fc.boolean(),
    threads: fc.integer({ min: 1, max: 512 }),
    context: fc.integer({ min: 1, max: 2 ** 24 }),
    cacheType: fc.tuple(cacheType, cacheType),
    flashAttention: fc.boolean(),
    draft: fc.constantFrom(...builtInDrafts, '/drafter.gguf'),
  },
  { requiredKeys: ['model'] },
);

it('reads a configuration from settings as it is, and from flags however they are spaced', () => {
  fc.assert(
    fc.property(configs, fc.constantFrom('', ' '), (config, space) => {
      const typed = (value: unknown) => space + [value].flat().join(`${space},${space}`) + space;
      const flags = Object.fromEntries(Object.entries(config).map(([name, value]) => [name, typed(value)]));
      expect(parseEngineOptions(config)).toEqual(config);
      expect(parseEngineOptions({ model: '', ...flags })).toEqual(config);
    }),
  );
});

it('gives what the engine accepts, or refuses by the name of the option', () => {
  const unit = fc.constantFrom(...'019.,-e% ', 'GiB', 'on', 'cpu', 'q8_0', 'tensor', 'NaN', '9'.repeat(20));
  const values = fc.oneof(fc.string({ unit, maxLength: 4 }), fc.double(), fc.boolean(), fc.array(fc.integer()));
  fc.assert(
    fc.property(values, (value) => {
      for (const name of engineOptionNames.filter((name) => name !== 'model')) {
        let config;
        try {
          config = parseEngineOptions({ model: '/a.gguf', [name]: value });
        } catch (error) {
          expect(error instanceof InputError && error.data).toMatchObject({ code: 'invalidOption', name });
          continue;
        }
        expect(engineConfigSchema.safeParse(config).error?.message).toBeUndefined();
      }
    }),
    { numRuns: 300 },
  );
});
