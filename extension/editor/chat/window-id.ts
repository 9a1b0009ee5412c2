import { randomUUID } from 'node:crypto';
import type { ExtensionContext } from 'vscode';

const key = 'windowId';

/** The same after a reload, and that of no other open window. */
export function windowIdOf({ storageUri, workspaceState }: ExtensionContext): string {
  // Two browser tabs on one workspace share its state, but the editor gives each a storage folder of its own.
  if (storageUri) return storageUri.toString();
  // A window without a workspace has no such folder, and shares no state.
  const id = workspaceState.get<string>(key) ?? randomUUID();
  void workspaceState.update(key, id);
  return id;
}
