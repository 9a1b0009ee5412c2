import { join } from 'node:path';
import pin from '../../native/llama.json';
import { userDataFolder } from './paths';

/** A package of npm or a Python wheel. */
export interface CudaArchive {
  client: 'npm' | 'pip';
  name: string;
  version: string;
  bytes: number;
  sha256: string;
  /** What to take from it, by name alone. */
  files: string[];
}

/** A prebuilt CUDA backend, with NVIDIA's libraries that it needs. Cards go by compute capability: 86 is 8.6. */
export interface CudaBuild {
  /** Of its compiler: 12040 is 12.4. */
  version: number;
  /** The cards that it was compiled for. Others, from `oldestCard` on, need a driver that can compile its PTX. */
  machineCode: number[];
  oldestCard: number;
  archives: CudaArchive[];
  unpackedBytes: number;
}

/** The best first. */
export const cudaBuilds: CudaBuild[] =
  process.platform === 'linux' && process.arch === 'x64' ? (pin.cuda as CudaBuild[]) : [];

export const majorOf = (version: number): number => Math.floor(version / 1000);

export const nameOfBuild = ({ version }: CudaBuild): string => `CUDA ${majorOf(version)}`;

export const downloadBytesOf = ({ archives }: CudaBuild): number => archives.reduce((sum, { bytes }) => sum + bytes, 0);

/** It is there whole or not at all. A backend suits one version of ggml only. */
export const folderOfBuild = ({ version }: CudaBuild): string =>
  join(userDataFolder(), 'backends', `cuda-${majorOf(version)}-${pin['llama.cpp']}`);
