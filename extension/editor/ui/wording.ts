import { type ErrorData, word } from '../../errors/catalogue';
import { explain } from '../../errors/errors';
import type { Front } from '../../errors/front';

export const editorFront: Front = {
  option: (name) => `the setting shardscope.${name}`,
  remedies: {
    findMissingCard: 'The Devices view says why a card is missing.',
    addWorkerKey: 'Here, give that to "Shardscope: Add Worker Key".',
    restartEngine: 'Choose another model or other devices, or run Restart Engine.',
    reloadClient: 'Reload the window.',
    giveHubToken: 'Give it to "Shardscope: Set Hugging Face Token".',
    shortenFile: 'Select a part of it, and attach that.',
  },
  newChat: 'start a new chat',
};

export const inWords = (error: ErrorData): string => word(error, editorFront);
export const explainError = (error: unknown): string => explain(error, editorFront);
