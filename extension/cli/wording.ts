import { type ErrorData, word } from '../errors/catalogue';
import { explain } from '../errors/errors';
import type { Front } from '../errors/front';
import { flagOf } from '../protocol/options/table';

export const commandLine: Front = {
  option: flagOf,
  remedies: {
    findMissingCard: '`shardscope devices` says why a card is missing.',
    addWorkerKey: 'Here, give that to `shardscope worker-key --add`.',
    restartEngine: 'Choose another model or other devices.',
    reloadClient: 'Run the command again.',
    giveHubToken: 'Give it as HF_TOKEN.',
    shortenFile: 'Pipe a part of it to --file -.',
  },
  newChat: 'run chat again for a new conversation',
};

export const inWords = (error: ErrorData): string => word(error, commandLine);
export const explainError = (error: unknown): string => explain(error, commandLine);
