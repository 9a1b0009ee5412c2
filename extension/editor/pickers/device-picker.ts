import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import type { DeviceInfo } from '../../protocol/engine-api';
import { withoutIcons } from '../label-text';
import { readDevices, writeSetting } from '../settings';
import { describeDevice, devicePresets } from './device-presets';

const title = 'Select Devices';

interface Item extends vscode.QuickPickItem {
  /** The setting's new value, or undefined to leave it. */
  choose(): string | Promise<string | undefined>;
}

export async function pickDevices(engine: Engine): Promise<void> {
  const current = readDevices().replaceAll(' ', '').toLowerCase();
  // Passed as a promise, so that the picker opens while the engine starts.
  const items = engine.call('devices', {}).then((devices) => itemsFor(devices, current));
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder: 'Where the model runs' });
  const value = await picked?.choose();
  if (value !== undefined) await writeSetting('devices', value || undefined);
}

function itemsFor(devices: DeviceInfo[], current: string): Item[] {
  const items: Item[] = devicePresets(devices).map(({ label, detail, value }) => ({
    label: `$(${value.toLowerCase() === current ? 'check' : 'blank'}) ${label}`,
    description: withoutIcons(detail),
    choose: () => value,
  }));
  if (devices.length > 1) {
    items.push({ label: '$(checklist) Choose Several…', choose: () => pickSeveral(devices, current.split(',')) });
  }
  return items;
}

async function pickSeveral(devices: DeviceInfo[], current: string[]): Promise<string | undefined> {
  const items = devices.map((device) => ({
    label: device.name,
    description: withoutIcons(describeDevice(device)),
    picked: current.includes(device.name.toLowerCase()),
  }));
  const placeHolder = 'Each device holds one shard of the model';
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder, canPickMany: true });
  return picked?.map(({ label }) => label).join(',');
}
