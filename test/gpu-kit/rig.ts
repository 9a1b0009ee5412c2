import { existsSync } from 'node:fs';
import { mkdir, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { writeCheckModel, type Shape } from '../../extension/check/model';
import { root } from '../../scripts/lib/paths';
import { lavapipeDrivers } from '../../scripts/lib/system-packages';

/** Some devices, and the variables that make them appear. */
export interface Devices {
  title: string;
  names: string[];
  env: Record<string, string | undefined>;
}

/** What the phases run on. A rehearsal takes the same steps, on other devices and smaller work. */
export interface Rig {
  isRehearsal: boolean;
  cards(count: number): Devices;
  vulkan: Devices;
  /** How many cards the speed is measured on. */
  counts: number[];
  bench: { promptTokens: number; generateTokens: number };
  /** Enough that a prompt is summed in pieces, and that single steps outgrow a captured graph twice. */
  longTokens: number;
  model(size: 'small' | 'large'): Promise<string>;
}

const numbered = (backend: string, count: number) => Array.from({ length: count }, (_, index) => backend + index);

/** Without CUDA, under whose name the card would be listed once. */
const vulkan = (env = {}): Devices => ({
  title: '2 Vulkan',
  names: numbered('Vulkan', 2),
  env: { GGML_VK_VISIBLE_DEVICES: '0,0', CUDA_VISIBLE_DEVICES: '', ...env },
});

const shapes = {
  tiny: { layers: 2, width: 256, feedForward: 512, heads: 8, kvHeads: 4, vocabulary: 512 },
  '1b': { layers: 16, width: 2048, feedForward: 8192, heads: 32, kvHeads: 8, vocabulary: 128256 },
  '8b': { layers: 32, width: 4096, feedForward: 14336, heads: 32, kvHeads: 8, vocabulary: 128256 },
} satisfies Record<string, Shape>;

export const realRig: Rig = {
  isRehearsal: false,
  cards: (count) => ({
    title: `${count} CUDA`,
    names: numbered('CUDA', count),
    env: { GGML_CUDA_DEVICES: `${count}` },
  }),
  vulkan: vulkan(),
  counts: [2, 4, 8],
  bench: { promptTokens: 512, generateTokens: 128 },
  longTokens: 1100,
  model: (size) => modelOf(size === 'small' ? '1b' : '8b'),
};

export const rehearsalRig: Rig = {
  isRehearsal: true,
  cards: (count) => ({ title: `${count} CPU`, names: Array(count).fill('cpu'), env: {} }),
  vulkan: vulkan({ VK_ICD_FILENAMES: lavapipeDrivers.find(existsSync) }),
  counts: [2, 4],
  bench: { promptTokens: 8, generateTokens: 2 },
  longTokens: 48,
  model: () => modelOf('tiny'),
};

const modelOf = (name: keyof typeof shapes) => kept(`${name}.gguf`, (path) => writeCheckModel(path, shapes[name]));

/** A file or folder that is made once, for this phase and the later ones. */
export async function kept(name: string, make: (path: string) => Promise<unknown>): Promise<string> {
  const path = join(root, 'models', name);
  if (existsSync(path)) return path;
  await mkdir(join(root, 'models'), { recursive: true });
  await make(`${path}.new`);
  await rename(`${path}.new`, path);
  return path;
}
