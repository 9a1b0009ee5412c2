// The names of models: on the hub, and as files.

import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../../extension/errors/errors';
import { field } from '../../../extension/models/gguf/encoding';
import { readGgufFile } from '../../../extension/models/gguf/file';
import { chooseFiles } from '../../../extension/models/hub/choose-files';
import { parseReference } from '../../../extension/models/hub/reference';
import type { HubFile } from '../../../extension/models/hub/repository';
import { nameOfModelFile, withoutPart } from '../../../extension/models/identity/file-name';
import { readParts } from '../../../extension/models/split-model';
import { refusal, scratchFolder, writeBareModel } from './files';

const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 5 });

describe('a reference', () => {
  const name = fc.stringMatching(/^[A-Za-z0-9][\w.-]{0,8}$/);
  const repositories = fc.tuple(name, name).map((names) => names.join('/'));
  const hosts = fc.constantFrom('', 'hf.co/', 'https://huggingface.co/', ' HTTP://HF.CO/');

  it('gives the same repository and file in each form that a browser shows', () => {
    const paths = fc.array(textOf(...'aQ_.- +%#?:é'), { minLength: 1, maxLength: 3 });
    const views = fc.constantFrom('blob', 'resolve', 'tree');
    const endings = fc.constantFrom('', '/', '?download=true', '#L1');
    fc.assert(
      fc.property(hosts, repositories, views, paths, endings, (host, repository, view, path, ending) => {
        const address = `${host}${repository}/${view}/main/${path.map(encodeURIComponent).join('/')}${ending}`;
        expect(parseReference(address)).toEqual({ repository, choice: path.join('/') });
        expect(parseReference(host + repository + ending)).toEqual({ repository, choice: undefined });
      }),
    );
  });

  it('takes what follows a colon as the choice', () => {
    fc.assert(
      fc.property(hosts, repositories, fc.constantFrom(':', ' : '), name, (host, repository, colon, choice) => {
        expect(parseReference(host + repository + colon + choice)).toEqual({ repository, choice });
      }),
    );
  });

  it('is refused as bad input, or else names one folder inside another', () => {
    const pieces = textOf('a', 'a/b', '/', '..', '%2F', '%2E', '%', '\\', ':', '?', '\n', 'hf.co/', '/tree/main');
    fc.assert(
      fc.property(pieces, (text) => {
        try {
          return /^[^./\\][^/\\]*\/[^./\\][^/\\]*$/.test(parseReference(text).repository);
        } catch (error) {
          return error instanceof InputError;
        }
      }),
      { numRuns: 500 },
    );
  });
});

describe('a split model', () => {
  const names = textOf('a', '.', '-', ' ', 'é', '7B', '.gguf', '-00001-of-00002.');
  const partsOf = (name: string, count: number) =>
    Array.from({ length: count }, (_, index) => `${name}-0000${index + 1}-of-0000${count}.gguf`);
  const counts = fc.integer({ min: 2, max: 4 });

  it('has one name for all its parts', () => {
    fc.assert(
      fc.property(names, counts, (name, count) => {
        const parts = partsOf(name, count);
        expect(new Set([...parts, `${name}.gguf`].map(nameOfModelFile))).toEqual(new Set([name]));
        expect(new Set([...parts, ...partsOf(name, count + 1), `${name}.gguf`].map(withoutPart)).size).toBe(3);
      }),
    );
  });

  it('is found whole from any part, and a missing part is named', async () => {
    await fc.assert(
      fc.asyncProperty(names, counts, fc.nat(), async (name, count, given) => {
        const folder = scratchFolder();
        const paths = partsOf(name, count).map((part) => join(folder, part));
        for (const [index, path] of paths.entries()) {
          await writeBareModel(path, { 'split.no': field.uint32(index), 'split.count': field.uint32(count) });
        }
        const file = await readGgufFile(paths[given % count]);
        expect((await readParts(file)).map(({ path }) => path)).toEqual(paths);
        await rm(paths[(given + 1) % count]);
        expect(await refusal(readParts(file))).toContain(`${partsOf(name, count)[(given + 1) % count]} is missing`);
      }),
      { numRuns: 20 },
    );
  });

  it('is chosen whole from a repository, in whatever order that lists its files', () => {
    const quantisations = ['Q4_K_M', 'Q4_K_S', 'Q4_K', 'Q4_0', 'IQ4_XS', 'Q8_0', 'F16', 'BF16'];
    const offers = fc.uniqueArray(fc.tuple(fc.constantFrom(...quantisations), fc.integer({ min: 1, max: 3 })), {
      minLength: 1,
      selector: ([quantisation]) => quantisation,
    });
    fc.assert(
      fc.property(offers, fc.gen(), (offered, draw) => {
        const models = offered.map(([label, count]) =>
          count > 1 ? partsOf(`m-${label}`, count) : [`m-${label}.gguf`],
        );
        const all = models.flat();
        const files = draw(fc.shuffledSubarray, all, { minLength: all.length }).map((path) => ({ path }) as HubFile);
        const chosen = chooseFiles(files, { repository: 'a/b', choice: offered[0][0].toLowerCase() });
        expect(chosen.map(({ path }) => path)).toEqual(models[0]);
      }),
    );
  });
});
