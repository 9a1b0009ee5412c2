import * as vscode from 'vscode';
import { defaultContextTokens, defaultTimeBudgetMs } from '../../completion/budget';
import { Owner } from '../owner';
import { layersOf, readSetting, section } from '../setting-values';
import { onSettingsChanged, readModelChoice } from '../settings';
import { Topic } from '../topic';
import type { Wanted } from './suggester';

const minContextTokens = 128;

interface DocumentSettings {
  languageId: string;
  isEnabled: boolean;
  timeBudgetMs: number;
}

/** Completion's settings, read when they change and not at every keystroke. */
export class CompletionSettings extends Owner {
  readonly changed = new Topic();
  /** Undefined if they name no model, or are invalid. */
  wanted = readWanted();
  private byDocument = new WeakMap<vscode.TextDocument, DocumentSettings>();

  constructor() {
    super();
    this.register(
      onSettingsChanged(() => {
        this.wanted = readWanted();
        this.byDocument = new WeakMap();
        this.changed.emit();
      }),
    );
  }

  of(document: vscode.TextDocument): DocumentSettings {
    const { languageId } = document;
    const known = this.byDocument.get(document);
    if (known?.languageId === languageId) return known;
    const timeBudgetMs = readNumber('completion.timeBudget', document) ?? defaultTimeBudgetMs;
    const settings = { languageId, isEnabled: isCompletionEnabled(document), timeBudgetMs };
    this.byDocument.set(document, settings);
    return settings;
  }
}

function readWanted(): Wanted | undefined {
  const choice = readModelChoice('completion');
  const contextTokens = Math.max(minContextTokens, readNumber('completion.contextTokens') ?? defaultContextTokens);
  return choice.kind === 'chosen' ? { config: choice.config, contextTokens } : undefined;
}

/** VS Code passes on a value of the wrong type. */
function readNumber(name: string, document?: vscode.TextDocument): number | undefined {
  const value = readSetting(name, document);
  return typeof value === 'number' ? value : undefined;
}

export function isCompletionEnabled(document?: vscode.TextDocument): boolean {
  return Boolean(readSetting('completion.enabled', document));
}

/** Flips the value that is in force for the active file, in the place where that value is set. */
export async function toggleCompletion(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  const settings = vscode.workspace.getConfiguration(section, document);
  const values = layersOf('completion.enabled', document);
  const { Global, Workspace, WorkspaceFolder } = vscode.ConfigurationTarget;
  const places = [
    { value: values.workspaceFolderLanguageValue, target: WorkspaceFolder, isForLanguage: true },
    { value: values.workspaceLanguageValue, target: Workspace, isForLanguage: true },
    { value: values.globalLanguageValue, target: Global, isForLanguage: true },
    { value: values.workspaceFolderValue, target: WorkspaceFolder, isForLanguage: false },
    { value: values.workspaceValue, target: Workspace, isForLanguage: false },
  ];
  const place = places.find(({ value }) => value !== undefined) ?? { target: Global, isForLanguage: false };
  await settings.update('completion.enabled', !isCompletionEnabled(document), place.target, place.isForLanguage);
}

/** Flips the value for the active file's language alone. */
export async function toggleCompletionForLanguage(): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (!document) throw new Error('No file is open. Open one in the language that you mean.');
  const settings = vscode.workspace.getConfiguration(section, document);
  const { Global, Workspace } = vscode.ConfigurationTarget;
  const target = layersOf('completion.enabled', document).workspaceLanguageValue === undefined ? Global : Workspace;
  await settings.update('completion.enabled', !isCompletionEnabled(document), target, true);
}
