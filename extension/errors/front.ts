import type { OptionName } from '../protocol/options/table';

/** How the editor or the command line words what differs between them. */
export interface Front {
  /** What the user calls an option there: `--context`, or `shardscope.context`. */
  option(name: OptionName): string;
  /** Each is a sentence. */
  remedies: Record<
    'findMissingCard' | 'addWorkerKey' | 'restartEngine' | 'reloadClient' | 'giveHubToken' | 'shortenFile',
    string
  >;
  /** Completes "Shorten it, or …". */
  newChat: string;
}

/** For logs, and for text that is kept or shared, whose reader may use either front. */
export const anyFront: Front = {
  option: (name) => `the option ${name}`,
  remedies: {
    findMissingCard: 'The list of devices says why a card is missing.',
    addWorkerKey: 'Add that key here.',
    restartEngine: 'Choose another model or other devices, or restart the engine.',
    reloadClient: 'Start it again.',
    giveHubToken: 'Give it as HF_TOKEN.',
    shortenFile: 'Attach a part of it.',
  },
  newChat: 'start a new chat',
};
