import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { formatBytes } from '../../base/bytes';
import { DisposableStore } from '../../base/disposable';
import type { Engine } from '../../client/engine-client';
import { InputError } from '../../errors/errors';
import { isRemoteDevice } from '../../platform/workers/address';
import type { DeviceInfo, PassedOver } from '../../protocol/engine-api';
import { commandId } from '../commands';
import { onSettingsChanged, readModelChoice } from '../settings/settings';
import { withoutLinks } from '../ui/notification-text';
import { explainError } from '../ui/wording';

type Row = DeviceInfo | PassedOver;

const pollMs = 2000;
const barLength = 10;

/** Lists the devices with their memory in use, which it asks for only while it is in sight, and what was passed over. */
export class DevicesView extends DisposableStore implements vscode.TreeDataProvider<Row> {
  private readonly changed = this.register(new vscode.EventEmitter<Row[] | undefined>());
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = this.register(vscode.window.createTreeView('shardscope.devices', { treeDataProvider: this }));
  private rows: Row[] = [];
  private polling = new AbortController();

  constructor(private readonly engine: Engine) {
    super();
    this.register(this.view.onDidChangeVisibility(() => this.refresh()));
    this.register(onSettingsChanged(() => this.refresh()));
    this.register({ dispose: () => this.polling.abort() });
    this.refresh();
  }

  refresh(): void {
    this.polling.abort();
    const { signal } = (this.polling = new AbortController());
    // It ends at a failure, or it would restart an engine that cannot start for as long as it is in sight.
    this.poll(signal).catch((error: unknown) => {
      if (!signal.aborted) this.view.message = withoutLinks(explainError(error));
    });
  }

  getChildren(): Row[] {
    return this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return 'reason' in row ? passedOverItem(row) : deviceItem(row);
  }

  private async poll(signal: AbortSignal): Promise<void> {
    let listed = listedWorkers();
    const unreachable: PassedOver[] = [];
    while (this.view.visible) {
      try {
        const devices = await this.engine.call('devices', { listed }, { signal });
        const { passedOver } = await this.engine.call('backends', {}, { signal });
        this.view.message = `On ${hostname()}${vscode.env.remoteName ? ' (remote)' : ''}`;
        this.show([...devices, ...unreachable, ...passedOver]);
        await delay(pollMs, undefined, { signal });
      } catch (error) {
        if (!(error instanceof InputError) || listed.length === 0) throw error;
        unreachable.push({ name: 'Workers', family: 'RPC', reason: explainError(error) });
        listed = [];
      }
    }
  }

  /** Only the figures if it can, since a click on any row is lost while the whole tree is being replaced. */
  private show(rows: Row[]): void {
    const outline = (all: Row[]): string => JSON.stringify(all.map((row) => ('reason' in row ? row : row.name)));
    if (outline(rows) === outline(this.rows)) {
      this.rows.forEach((row, index) => Object.assign(row, rows[index]));
      this.changed.fire(this.rows.filter((row) => 'kind' in row));
    } else {
      this.rows = rows;
      this.changed.fire(undefined);
    }
  }
}

function listedWorkers(): string[] {
  const choices = [readModelChoice('chat'), readModelChoice('completion')];
  return choices.flatMap((choice) => (choice.kind === 'chosen' && choice.config.devices) || []).filter(isRemoteDevice);
}

function deviceItem({ name, kind, description, freeBytes, totalBytes, aliases }: DeviceInfo): vscode.TreeItem {
  const filled = totalBytes > 0 ? Math.round(barLength * Math.max(0, 1 - freeBytes / totalBytes)) : 0;
  const memory = `${formatBytes(totalBytes - freeBytes)} of ${formatBytes(totalBytes)} in use`;
  const where = kind === 'remote' ? '' : `, on ${hostname()}`;
  return Object.assign(new vscode.TreeItem(name), {
    id: name,
    description: `${'▰'.repeat(filled).padEnd(barLength, '▱')} ${memory} · ${description}`,
    tooltip: `${description}\n${memory}${where}${aliases ? `\nAlso named ${aliases.join(', ')}` : ''}`,
    accessibilityInformation: { label: `${name}, ${memory}, ${description}` },
    iconPath: new vscode.ThemeIcon(kind === 'cpu' ? 'chip' : kind === 'remote' ? 'server' : 'circuit-board'),
  });
}

function passedOverItem({ name, reason, fetch }: PassedOver): vscode.TreeItem {
  const detail = `${fetch ? 'Click to install it.' : 'Not used.'} ${reason}`;
  return Object.assign(new vscode.TreeItem(name), {
    description: detail,
    tooltip: detail,
    iconPath: new vscode.ThemeIcon(fetch ? 'cloud-download' : 'circle-slash'),
    command: fetch ? { title: 'Install CUDA', command: commandId('installCuda') } : undefined,
  });
}
