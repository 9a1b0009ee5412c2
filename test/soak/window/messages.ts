import type { EngineLocation } from '../../../extension/client/engine-location';
import type { EngineConfig } from '../../../extension/protocol/options/engine-config';

/** What a window is started with. */
export interface Workspace {
  location: EngineLocation;
  setups: EngineConfig[];
  conversations: string;
  lastOpen?: string;
}

export interface Message {
  question: string;
  reply: string;
}

/** A window's answer to an action. */
export interface Outcome {
  /** All that went wrong since the last outcome, in the words that the user would read. */
  failures: string[];
  /** Requests since the last outcome that the engine carried out, or that were cancelled, by their method. */
  requests: Record<string, number>;
  /** The open conversation, unless the window says that it is not saved. */
  saved?: { id: string; messages: Message[] };
  /** Of the engine that it last connected to. */
  enginePid?: number;
}
