import { basename } from 'node:path';
import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { EngineClient } from '../../client/engine-client';
import { privateEngine } from '../../client/engine-location';
import type { EngineMonitor } from '../../client/engine-monitor';
import { type Fit, fitOfPlacement } from '../../models/fit';
import { findLocalModels, type LocalModel, type Problem } from '../../models/local-models';
import { describeModel } from '../../models/model-label';
import { isRemoteDevice } from '../../platform/workers/address';
import type { EngineConfig } from '../../protocol/options/engine-config';
import {
  onSettingsChanged,
  readConfigFor,
  readModelChoice,
  readModelFolders,
  writeSetting,
} from '../settings/settings';
import { withoutLinks } from '../ui/notification-text';
import { explainError, inWords } from '../ui/wording';
import { Catalogue } from './catalogue';
import { selectModel } from './select-model';

type Row = LocalModel | Problem;

const uses = { model: 'chat', 'completion.model': 'completion', draft: 'drafting' } as const;

/** Lists the models on this machine. It looks for them only while it is in sight. */
export class ModelsView extends DisposableStore implements vscode.TreeDataProvider<Row> {
  private readonly changed = this.register(new vscode.EventEmitter<Row | undefined>());
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = this.register(vscode.window.createTreeView('shardscope.models', { treeDataProvider: this }));
  private readonly catalogue: Catalogue;
  private settings = '';

  constructor(
    distFolder: string,
    private readonly monitor: EngineMonitor,
  ) {
    super();
    this.catalogue = this.register(
      new Catalogue({
        findModels: () => findLocalModels(readModelFolders()),
        startEngine: () => new EngineClient(privateEngine(distFolder)),
        configFor: localConfigFor,
      }),
    );
    this.register(this.catalogue.changed.listen(() => this.show()));
    // Only that row, since a click on any row is lost while the whole tree is being replaced.
    this.register(this.catalogue.judged.listen((model) => this.changed.fire(model)));
    this.register(this.view.onDidChangeVisibility(() => this.refresh()));
    this.register(onSettingsChanged(() => (this.settings === readSettings() ? this.show() : this.refresh())));
    this.register(monitor.loaded.listen(() => this.changed.fire(undefined)));
    this.register(monitor.unloaded.listen(() => this.changed.fire(undefined)));
    this.refresh();
  }

  refresh(): void {
    this.catalogue.stop();
    if (!this.view.visible) return;
    this.settings = readSettings();
    this.catalogue.refresh().catch((error: unknown) => (this.view.message = withoutLinks(explainError(error))));
  }

  async reveal(): Promise<void> {
    await vscode.commands.executeCommand('shardscope.models.focus');
  }

  async addFolder(): Promise<void> {
    const options = { title: 'Add a Folder of Models', canSelectFiles: false, canSelectFolders: true };
    const [folder] = (await vscode.window.showOpenDialog(options)) ?? [];
    if (folder) await writeSetting('modelFolders', [...new Set([...readModelFolders(), folder.fsPath])]);
  }

  /** `row` is what the view gives to a command of its menu. */
  async use(setting: keyof typeof uses, row: unknown): Promise<void> {
    const model = this.catalogue.inventory?.models.find(({ path }) => path === (row as Row | undefined)?.path);
    if (model) await selectModel(setting, model.path);
  }

  getChildren(): Row[] {
    const { models = [], problems = [] } = this.catalogue.inventory ?? {};
    return [...models, ...problems];
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return 'error' in row ? problemItem(row) : modelItem(row, this.fitOf(row.path));
  }

  /** The chat's model shows how it has been placed, once it is loaded. */
  private fitOf(path: string): Fit | undefined {
    const choice = readModelChoice('chat');
    const isChats = choice.kind === 'chosen' && choice.config.model === path;
    const loaded = isChats ? this.monitor.findLoaded({ role: 'chat', config: choice.config }) : undefined;
    return loaded ? fitOfPlacement(loaded.model.placement) : this.catalogue.fits.get(path);
  }

  private show(): void {
    this.view.message = undefined;
    void vscode.commands.executeCommand('setContext', 'shardscope.hasLookedForModels', !!this.catalogue.inventory);
    this.changed.fire(undefined);
  }
}

/** Nothing is judged on workers, which would be kept from the shared engine meanwhile. */
function localConfigFor(model: string): EngineConfig | undefined {
  const config = readConfigFor(model);
  return config?.devices?.some(isRemoteDevice) ? undefined : config;
}

/** Those that bear on which models there are, and whether they fit. */
const readSettings = (): string => JSON.stringify([readModelFolders(), readConfigFor('any.gguf')]);

function modelItem(model: LocalModel, fit: Fit | undefined): vscode.TreeItem {
  const jobs = jobsOf(model.path);
  const isUnfit = fit !== undefined && fit.verdict !== 'fits';
  const inUse = jobs.length > 0 && `in use for ${new Intl.ListFormat('en').format(jobs)}`;
  const description = [describeModel(model), fit?.verdict, basename(model.source), inUse].filter(Boolean).join(' · ');
  return Object.assign(new vscode.TreeItem(model.name), {
    id: model.path,
    description,
    // A long name leaves the row no room for the description.
    tooltip: [model.name, description, model.path, fit && inWords(fit.detail)].filter(Boolean).join('\n'),
    iconPath: isUnfit ? warningIcon() : new vscode.ThemeIcon(inUse ? 'check' : 'package'),
    contextValue: model.drafts === 'only' ? 'drafter' : 'model',
  });
}

function jobsOf(path: string): string[] {
  const [chat, completion] = (['chat', 'completion'] as const).map((role) => {
    const choice = readModelChoice(role);
    return choice.kind === 'chosen' ? choice.config : undefined;
  });
  const paths = { model: chat?.model, 'completion.model': completion?.model, draft: chat?.draft };
  return Object.entries(uses).flatMap(([setting, job]) => (paths[setting as keyof typeof uses] === path ? job : []));
}

const problemItem = ({ path, name, error }: Problem): vscode.TreeItem =>
  Object.assign(new vscode.TreeItem(name ?? basename(path)), {
    // The row has no room for the whole path.
    description: inWords({ ...error, ...('path' in error && error.path === path && { path: 'It' }) }),
    tooltip: inWords(error),
    iconPath: warningIcon(),
  });

const warningIcon = (): vscode.ThemeIcon =>
  new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'));
