import { hostname } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import { formatBytes } from '../../protocol/bytes';
import type { DeviceInfo } from '../../protocol/engine-api';
import { messageOf } from '../../protocol/errors';
import { Owner } from '../owner';

const pollMs = 2000;
const barLength = 10;

/** Lists the devices with their memory in use, which it asks for only while it is in sight. */
export class DevicesView extends Owner implements vscode.TreeDataProvider<DeviceInfo> {
  private readonly changed = this.register(new vscode.EventEmitter<undefined>());
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = this.register(vscode.window.createTreeView('shardscope.devices', { treeDataProvider: this }));
  private devices: DeviceInfo[] = [];
  private polling = new AbortController();

  constructor(private readonly engine: Engine) {
    super();
    this.register(this.view.onDidChangeVisibility(() => this.refresh()));
    this.register({ dispose: () => this.polling.abort() });
    this.refresh();
  }

  refresh(): void {
    this.polling.abort();
    const { signal } = (this.polling = new AbortController());
    // It ends at a failure, or it would restart an engine that cannot start for as long as it is in sight.
    this.poll(signal).catch((error: unknown) => {
      if (!signal.aborted) this.view.message = messageOf(error);
    });
  }

  getChildren(): DeviceInfo[] {
    return this.devices;
  }

  getTreeItem({ name, kind, description, freeBytes, totalBytes }: DeviceInfo): vscode.TreeItem {
    const filled = totalBytes > 0 ? Math.round(barLength * (1 - freeBytes / totalBytes)) : 0;
    const memory = `${formatBytes(totalBytes - freeBytes)} of ${formatBytes(totalBytes)} in use`;
    return Object.assign(new vscode.TreeItem(name), {
      id: name,
      description: `${'▰'.repeat(filled).padEnd(barLength, '▱')} ${memory} · ${description}`,
      tooltip: `${description}\n${memory}, on ${hostname()}`,
      accessibilityInformation: { label: `${name}, ${memory}, ${description}` },
      iconPath: new vscode.ThemeIcon(kind === 'cpu' ? 'chip' : 'circuit-board'),
    });
  }

  private async poll(signal: AbortSignal): Promise<void> {
    while (this.view.visible) {
      this.devices = await this.engine.call('devices', {}, { signal });
      this.view.message = `On ${hostname()}${vscode.env.remoteName ? ' (remote)' : ''}`;
      this.changed.fire(undefined);
      await delay(pollMs, undefined, { signal });
    }
  }
}
