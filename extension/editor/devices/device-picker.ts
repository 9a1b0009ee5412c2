import * as vscode from 'vscode';
import type { Engine } from '../../client/engine-client';
import type { DeviceInfo } from '../../protocol/engine-api';
import { readSetting } from '../settings/setting-values';
import { readDevices, resetSettings, writeSetting } from '../settings/settings';
import { withoutIcons } from '../ui/label-text';
import { describeDevice, devicePresets } from './device-presets';
import { settingsAtOdds } from './device-settings';

const title = 'Select Devices';

interface Item extends vscode.QuickPickItem {
  /** The setting's new value, or undefined to leave it. */
  choose(): string | Promise<string | undefined>;
}

export async function pickDevices(engine: Engine): Promise<void> {
  const current = readDevices().replaceAll(' ', '').toLowerCase();
  const present = engine.call('devices', {});
  // Passed as a promise, so that the picker opens while the engine starts.
  const items = present.then((devices) => itemsFor(devices, current));
  const picked = await vscode.window.showQuickPick(items, { title, placeHolder: 'Where the model runs' });
  const value = await picked?.choose();
  if (value !== undefined) await useDevices(value, await present);
}

/** Clears what was set for another number of devices, and offers to put everything back. */
async function useDevices(value: string, present: DeviceInfo[]): Promise<void> {
  const atOdds = settingsAtOdds(value, present, readSetting);
  const before = new Map([...atOdds, 'devices' as const].map((name) => [name, readSetting(name) as string | string[]]));
  // First, so that no request meets the new devices with the old shares.
  await resetSettings(atOdds);
  await writeSetting('devices', value || undefined);
  if (atOdds.length === 0) return;

  const cleared = new Intl.ListFormat('en').format(
    atOdds.map((name) => `shardscope.${name} (${String(before.get(name))})`),
  );
  const message = `Cleared ${cleared}, which ${atOdds.length > 1 ? 'were' : 'was'} for another number of devices.`;
  void vscode.window.showInformationMessage(message, 'Undo').then(async (undo) => {
    if (undo) for (const [name, old] of [...before].reverse()) await writeSetting(name, old || undefined);
  });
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
