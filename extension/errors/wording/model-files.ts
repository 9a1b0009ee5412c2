import { formatBytes } from '../../base/bytes';
import { formatInteger } from '../../base/text';
import { builtInDrafts, chatTemplates, type OptionName } from '../../protocol/options/table';
import type { Front } from '../front';
import type { AtPath, WithCause } from './facts';

interface Part {
  /** From 1. */
  part: number;
  count: number;
}

interface OfModel {
  name: string;
}

const otherFormats = {
  folder: 'a folder. Choose a .gguf file.',
  device: 'not a regular file. Choose a .gguf file.',
  empty: 'empty. Download it again.',
  brokenLink: 'a link to a file that is gone. Connect its drive, or download it again.',
  lfsPointer: 'a Git LFS pointer, not the file that it stands for. Run "git lfs pull" in its repository.',
  safetensors: "a safetensors file, not GGUF. Download a GGUF version, or convert it with llama.cpp's scripts.",
  webPage: 'a web page, not a GGUF file. Download the file itself, through the download link on that page.',
  bigEndian: 'a big-endian GGUF file. Download the little-endian one.',
  unknown: 'not a GGUF file. Choose a model in the GGUF format; its name usually ends in .gguf.',
};

export type OtherFormat = keyof typeof otherFormats;

type OtherContent = 'projector' | 'adapter' | 'drafter' | 'header' | 'other';

const otherContents = (front: Front): Record<OtherContent, string> => ({
  projector:
    'is a vision projector, not a model. Choose the model that it belongs to, usually a larger file beside it.',
  adapter: `is a LoRA adapter, not a model. Choose its base model, and give this file as ${front.option('lora')}.`,
  drafter: `is a drafter, not a model. Choose the model that it drafts for, and give this as ${front.option('draft')}.`,
  header: 'holds no weights, only a header. Choose the full model.',
  other: 'is a GGUF file that holds something other than a model. Choose a language model.',
});

/** Of the missing ones. */
const namedParts = 5;

const getNewerFile = 'Download a newer conversion of it.';

export const modelFileErrors = {
  fileMissing: ({ path }: AtPath) => `${path} does not exist. Check the path, or choose another file.`,
  drafterMissing: ({ path }: AtPath) =>
    `The drafter ${path} does not exist. Check the path, or choose from: ${builtInDrafts.join(', ')}.`,
  /** `option` names the file. */
  companionMissing: ({ path, option }: AtPath & { option: OptionName }, front: Front) =>
    `${path} does not exist. Check ${front.option(option)}.`,
  fileForbidden: ({ path }: AtPath) => `${path} cannot be read: permission denied. Give your user read access to it.`,
  fileUnreadable: ({ path, cause }: AtPath & WithCause) =>
    `${path} cannot be read (${cause}). Check the path and its drive.`,
  fileChanged: ({ path }: AtPath) =>
    `${path} was changed while the model was loaded. Once the file is whole, try again to load it as it is now.`,
  fileInUse: ({ path }: AtPath) =>
    `${path} cannot be written, as a program has it open. If it is a loaded model, unload it. Then try again.`,

  notGguf: ({ path, format }: AtPath & { format: OtherFormat }) => `${path} is ${otherFormats[format]}`,
  otherGgufVersion: ({ path, version }: AtPath & { version: number }) =>
    `${path} has GGUF version ${version}, and only 2 and 3 can be read. Download a current conversion.`,
  filePiece: ({ path, whole }: AtPath & { whole: string }) =>
    `${path} is one piece of a file that was cut up. Join all its pieces in order, as cat does, into ${whole}.`,
  fileCutOff: ({ path, bytes, wholeBytes }: AtPath & { bytes: number; wholeBytes: number }) =>
    `${path} is cut off at ${Math.floor((100 * bytes) / wholeBytes)}% (${formatBytes(bytes)} of ${formatBytes(wholeBytes)}). Download it again.`,
  headerCutOff: ({ path }: AtPath) => `${path} is cut off within its header. Download it again.`,
  headerTooLarge: ({ path, cause }: AtPath & WithCause) =>
    `${path} has too large a header: ${cause}. It is probably damaged: download it again, or choose another conversion.`,
  headerDamaged: ({ path, cause }: AtPath & WithCause) => `${path} has a damaged header: ${cause}. Download it again.`,
  unsupportedTensorType: ({ path, cause }: AtPath & WithCause) =>
    `${path} has an unsupported tensor type: ${cause}. It was made for a fork or another version of llama.cpp. ` +
    'Choose a standard quantisation, such as Q4_K_M.',

  partsMissing: ({ path, count, missing }: AtPath & { count: number; missing: string[] }) =>
    `${path} is one of ${count} parts, and ${missing.slice(0, namedParts).join(', ')}` +
    (missing.length > namedParts ? ` and ${missing.length - namedParts} more` : '') +
    ` ${missing.length > 1 ? 'are' : 'is'} missing. Download all parts into the same folder.`,
  wrongPart: ({ path, part, count }: AtPath & Part) =>
    `${path} is not part ${part} of ${count}, as its name says. Download it again.`,
  misnamedPart: ({ path, part, count, ending }: AtPath & Part & { ending: string }) =>
    `${path} is part ${part} of ${count} of a model, but is not named so. Rename it to end in ${ending}, with the other parts beside it.`,

  notAModel: ({ path, holds }: AtPath & { holds: OtherContent }, front: Front) =>
    `${path} ${otherContents(front)[holds]}`,
  notAnAdapter: ({ path, holds }: AtPath & { holds: string }) =>
    `${path} is ${{ model: 'a model, not', projector: 'a vision projector, not' }[holds] ?? 'not'} a LoRA adapter. ` +
    'Choose an adapter in the GGUF format.',
  notAProjector: ({ path }: AtPath) =>
    `${path} is not a vision projector. Choose the model's own, whose name usually has mmproj in it.`,
  /** `layers` are those of its manifest that `base` lacks. */
  ollamaVariant: (
    { name, base, layers, adapter }: OfModel & { base: string; layers: string; adapter?: string },
    front: Front,
  ) =>
    `${name} is ${base} with its own ${layers}, which a load would leave out. ` +
    `Choose ${base}${adapter ? `, and give ${adapter} as ${front.option('lora')}` : ''}.`,

  folderMissing: ({ path }: AtPath) => `${path} cannot be searched for models, as it does not exist. Check the path.`,
  notAFolder: ({ path }: AtPath) =>
    `${path} cannot be searched for models, as it is not a folder. Name the folder that holds them.`,
  folderUnreadable: ({ path, cause }: AtPath & WithCause) =>
    `${path} cannot be searched for models (${cause}). Check the path and its permissions.`,
  folderTooLarge: ({ path, limit }: AtPath & { limit: number }) =>
    `${path} has more than ${formatInteger(limit)} files and folders, so the search stopped. Name the folders that hold the models.`,

  // A model with one of these runs, but may write worse than it can.
  beyondTrainedContext: ({ name, trained, context }: OfModel & { trained: number; context: number }, front: Front) =>
    `${name} was trained on ${formatInteger(trained)} tokens, and its output gets worse beyond them. ` +
    `Lower ${front.option('context')}, which is ${formatInteger(context)}.`,
  noPreTokenizer: ({ name }: OfModel) =>
    `${name} does not name its pre-tokenizer, so text is cut into other tokens than in its training. ${getNewerFile}`,
  noEndToken: ({ name }: OfModel) =>
    `${name} names an end token that it does not have, so its replies may not stop. ${getNewerFile}`,
  noChatTemplate: ({ name }: OfModel, front: Front) =>
    `${name} has no chat template, so it gets ChatML, on which it may not have been trained. Choose a chat model, ` +
    `or name its template by ${front.option('chatTemplate')}: ${chatTemplates.join(', ')}, or a Jinja file.`,
};
