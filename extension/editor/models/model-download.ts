import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import { describeFetch } from '../../models/fetch-files';
import { RefusedError } from '../../models/hub/repository';
import type { ModelHeader } from '../../models/model-file';
import { pull } from '../../models/pull';
import { recommendFor } from '../../models/recommended';
import { formatBytes } from '../../protocol/bytes';
import { withoutLinks } from '../notification-text';
import { readModelChoice, writeSetting } from '../settings';
import { Topic } from '../topic';

const tokenKey = 'huggingFaceToken';

/** Asks which model to download, fetches it, and offers to use it. */
export class ModelDownload {
  readonly finished = new Topic();

  constructor(
    private readonly engine: Engine,
    private readonly secrets: vscode.SecretStorage,
  ) {}

  async start(): Promise<void> {
    const reference = await this.askForReference();
    const model = reference && (await this.fetch(reference).finally(() => this.finished.emit()));
    if (model) await offerToUse(model);
  }

  /** False if the user cancels. */
  async askForToken(): Promise<boolean> {
    const token = await vscode.window.showInputBox({
      title: 'Hugging Face Access Token',
      prompt: "For gated and private models. It is kept in the editor's secret storage; leave it empty to remove it.",
      password: true,
      ignoreFocusOut: true,
    });
    if (token === undefined) return false;
    await (token.trim() ? this.secrets.store(tokenKey, token.trim()) : this.secrets.delete(tokenKey));
    return true;
  }

  /** A download needs no engine, so without one there is only less to recommend. */
  private async recommend(): Promise<vscode.QuickPickItem[]> {
    const devices = await this.engine.call('devices', {}).catch(() => []);
    return recommendFor(devices).map(({ reference, bytes }) => ({
      label: reference,
      description: `${formatBytes(bytes)}, suits this machine`,
    }));
  }

  private askForReference(): Promise<string | undefined> {
    const picker = vscode.window.createQuickPick();
    picker.title = 'Download Model';
    picker.placeholder = 'Choose one, or type owner/repo, owner/repo:Q4_K_M or an address on Hugging Face';
    picker.ignoreFocusOut = true;
    let recommended: vscode.QuickPickItem[] = [];
    const list = (): void => {
      const typed = picker.value.includes('/') ? [{ label: picker.value.trim(), alwaysShow: true }] : [];
      picker.items = [...typed, ...recommended];
    };
    picker.onDidChangeValue(list);
    picker.busy = true;
    void this.recommend().then((items) => {
      recommended = items;
      picker.busy = false;
      list();
    });
    picker.show();
    return new Promise<string | undefined>((resolve) => {
      picker.onDidAccept(() => resolve(picker.selectedItems[0]?.label ?? picker.value));
      picker.onDidHide(() => resolve(undefined));
    }).finally(() => picker.dispose());
  }

  /** Undefined if the user gives up. */
  private async fetch(reference: string): Promise<ModelHeader | undefined> {
    try {
      return await pullWithProgress(reference, await this.secrets.get(tokenKey));
    } catch (error) {
      if (!(error instanceof RefusedError) || error.status === 404) throw error;
      const hasNewToken =
        (await vscode.window.showErrorMessage(error.message, 'Give a Token…')) && (await this.askForToken());
      return hasNewToken ? this.fetch(reference) : undefined;
    }
  }
}

function pullWithProgress(reference: string, token: string | undefined): Thenable<ModelHeader | undefined> {
  const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
  return vscode.window.withProgress(options, async (display, cancellation) => {
    const stop = new AbortController();
    cancellation.onCancellationRequested(() => stop.abort());
    let shown = { text: 'Waiting for the hub, or for another window that fetches the same…', fraction: 0 };
    display.report({ message: shown.text });
    try {
      return await pull(reference, {
        token,
        signal: stop.signal,
        onProgress(progress) {
          const next = describeFetch(progress);
          if (next.text === shown.text) return;
          display.report({ message: next.text, increment: 100 * (next.fraction - shown.fraction) });
          shown = next;
        },
      });
    } catch (error) {
      if (stop.signal.aborted) return undefined;
      throw error;
    }
  });
}

/** A user without a model has asked for this one already. */
async function offerToUse({ path, name, drafts }: ModelHeader): Promise<void> {
  if (drafts !== 'only' && readModelChoice('chat').kind === 'none') return writeSetting('model', path);
  const choices =
    drafts === 'only'
      ? [{ title: 'Use for Drafting', setting: 'draft' } as const]
      : ([
          { title: 'Use for Chat', setting: 'model' },
          { title: 'Use for Completion', setting: 'completion.model' },
        ] as const);
  const choice = await vscode.window.showInformationMessage(withoutLinks(`${name} is downloaded.`), ...choices);
  if (choice) await writeSetting(choice.setting, path);
}
