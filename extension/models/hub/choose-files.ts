import { posix } from 'node:path';
import { parseGGUFQuantLabel } from '@huggingface/gguf';
import { InputError } from '../../protocol/errors';
import { nameOfModelFile } from '../../protocol/model-name';
import { chooseProjectors, isProjectorName } from '../../protocol/projector-names';
import type { Reference } from './reference';
import type { HubFile } from './repository';

/** One model of a repository. */
interface Offer {
  /** Its quantisation, or else its name. */
  label: string;
  parts: HubFile[];
}

/** Without a choice: the usual trade of size for quality, and then the nearest to it. */
const preferred = ['Q4_K_M', 'Q4_K_S', 'Q4_0', 'MXFP4', 'Q5_K_M', 'Q6_K', 'Q8_0', 'F16', 'BF16'];

/** The parts of the model that is meant, and then its projector if it has one. Empty if there is no GGUF model. */
export function chooseFiles(files: HubFile[], { repository, choice }: Reference): HubFile[] {
  const ggufs = files.filter(({ path }) => /\.gguf$/i.test(path));
  const offers = offersIn(ggufs.filter(({ path }) => !isProjectorName(path) && !/imatrix[^/]*$/i.test(path)));
  if (offers.length === 0) return [];

  const byDefault = (): Offer | undefined =>
    preferred.flatMap((label) => offers.filter((offer) => isMeant(offer, label)))[0];
  const chosen = choice ? offers.find((offer) => isMeant(offer, choice)) : (byDefault() ?? offers[0]);
  if (!chosen) {
    const labels = [...new Set(offers.map(({ label }) => label))].sort();
    throw new InputError(`${repository} has no ${choice ?? ''}. Choose from: ${labels.join(', ')}.`);
  }
  const names = ggufs.map(({ path }) => posix.basename(path));
  const projectors = chooseProjectors(posix.basename(chosen.parts[0]?.path ?? ''), names);
  const projector = projectors.find((name) => /(?<!b)f16/i.test(name)) ?? projectors[0];
  return [...chosen.parts, ...ggufs.filter(({ path }) => posix.basename(path) === projector).slice(0, 1)];
}

/** Some repositories have a model both whole and in parts. The whole one comes first. */
function offersIn(files: HubFile[]): Offer[] {
  const offers = new Map<string, Offer>();
  for (const file of files.toSorted((a, b) => a.path.localeCompare(b.path))) {
    const key = file.path.replace(/-\d{5}(?=-of-\d{5}\.gguf$)/i, '');
    const name = posix.basename(file.path);
    const label = parseGGUFQuantLabel(name.replace(/fp(?=16|32)/i, 'f')) ?? nameOfModelFile(name);
    offers.set(key, { label, parts: [...(offers.get(key)?.parts ?? []), file] });
  }
  return [...offers.values()].sort((a, b) => a.parts.length - b.parts.length);
}

function isMeant({ label, parts }: Offer, choice: string): boolean {
  const names = [label, label.replace(/^UD-/, ''), ...parts.flatMap(({ path }) => [path, posix.basename(path)])];
  return names.some((name) => name.toLowerCase() === choice.toLowerCase());
}
