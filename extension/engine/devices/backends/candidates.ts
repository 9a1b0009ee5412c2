import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { cudaBuilds, folderOfBuild, nameOfBuild } from '../../../platform/cuda-builds';

/** A library that may drive graphics cards. */
export interface Candidate {
  name: string;
  /** Those of one family give their devices the same names, so only one of them can be loaded. */
  family: string;
  path: string;
}

/** The best first. Vulkan drives most cards, but a maker's own backend is faster. */
const families = ['CUDA', 'HIP', 'MUSA', 'CANN', 'Metal', 'SYCL', 'Vulkan', 'OpenCL', 'BLAS'];

/** In order of preference: the one that `GGML_BACKEND_PATH` names, then by family, the build's own before a fetched one. */
export function findCandidates(nativeFolder: string): Candidate[] {
  const files = readdirSync(nativeFolder);
  const built = families.flatMap((family) => {
    const file = files.find((name) => new RegExp(`^(lib)?ggml-${family}\\.(so|dll)$`, 'i').test(name));
    return file ? { name: family, family, path: join(nativeFolder, file) } : [];
  });
  const fetched = cudaBuilds
    .map((build) => ({ name: nameOfBuild(build), family: 'CUDA', path: join(folderOfBuild(build), 'libggml-cuda.so') }))
    .filter(({ path }) => existsSync(path));
  const rank = ({ family }: Candidate): number => families.indexOf(family);
  return [...namedByUser(), ...[...built, ...fetched].sort((a, b) => rank(a) - rank(b))];
}

function namedByUser(): Candidate[] {
  const path = process.env.GGML_BACKEND_PATH;
  if (!path) return [];
  const name = basename(path);
  return [{ name, family: families.find((family) => name.includes(family.toLowerCase())) ?? name, path }];
}
