import { header, snapshot } from './files';
import { attachments, prompt, requests } from './requests';

export const inputs = { prompt, attachments, header, snapshot, requests };

export type InputName = keyof typeof inputs;
