import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import { Emitter } from '../../base/emitter';
import { defaultContextTokens, defaultTimeBudgetMs } from '../../completion/budget';
import { type OptionName } from '../../protocol/options/table';
import { readSetting } from '../settings/setting-values';
import { onSettingsChanged, readModelChoice } from '../settings/settings';
import type { Wanted } from './suggester';

const minContextTokens = 128;

interface DocumentSettings {
  languageId: string;
  isEnabled: boolean;
  timeBudgetMs: number;
}

/** Completion's settings, read when they change and not at every keystroke. */
export class CompletionSettings extends DisposableStore {
  readonly changed = new Emitter();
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
function readNumber(name: OptionName, document?: vscode.TextDocument): number | undefined {
  const value = readSetting(name, document);
  return typeof value === 'number' ? value : undefined;
}

export function isCompletionEnabled(document?: vscode.TextDocument): boolean {
  return Boolean(readSetting('completion.enabled', document));
}
