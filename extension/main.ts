import type { ExtensionContext } from 'vscode';
import { EngineClient } from './client/engine-client';
import { sharedEngine } from './client/engine-location';
import { ChatView } from './editor/chat/chat-view';
import { registerCommands } from './editor/commands';
import { CodeCompletion } from './editor/completion/code-completion';
import { toggleCompletion, toggleCompletionForLanguage } from './editor/completion/settings';
import { EngineMonitor } from './editor/engine-monitor';
import { registerInspectorEditors } from './editor/inspector/custom-editors';
import { GraphPanel } from './editor/inspector/graph-panel';
import { Owner } from './editor/owner';
import { pickDevices } from './editor/pickers/device-picker';
import { pickModel } from './editor/pickers/model-picker';
import { onSettingsChanged, openSettings } from './editor/settings';
import { Log } from './editor/status/log';
import { showMenu } from './editor/status/menu';
import { StatusItem } from './editor/status/status-item';
import { findFastestMode } from './editor/tune';
import { WorkspacePrivacy } from './editor/workspace-privacy';
import { checkFiles } from './models/check-files';

/** Wiring only. The engine's process starts with the first request. */
export function activate(context: ExtensionContext): void {
  const owner = new Owner();
  context.subscriptions.push(owner);

  const location = sharedEngine(context.asAbsolutePath('dist'));
  const engine = owner.register(new EngineClient(location));
  const monitor = new EngineMonitor(engine, checkFiles);
  engine.on('stopped', (error) => monitor.noteStopped(error));
  owner.register(onSettingsChanged(() => monitor.noteSettingsChanged()));

  const privacy = owner.register(new WorkspacePrivacy());
  const completion = owner.register(new CodeCompletion(engine, monitor, privacy, context.globalState));
  const chat = owner.register(new ChatView(context, engine, monitor));
  const graph = owner.register(new GraphPanel(context.extensionUri, engine, monitor));
  owner.register(registerInspectorEditors(context));
  const statusItem = owner.register(new StatusItem(monitor, completion));
  const log = owner.register(new Log(engine, monitor, location.log));

  owner.register(
    registerCommands(log.channel, {
      openChat: () => chat.reveal(),
      newChat: () => chat.startNew(),
      showComputeGraph: () => graph.reveal(),
      selectModel: pickModel,
      selectDevices: () => pickDevices(engine),
      findFastestMode: () => findFastestMode(engine, monitor),
      downloadStarterModel: () => chat.downloadStarter(),
      triggerCompletion: () => completion.trigger(),
      toggleCompletion,
      toggleCompletionForLanguage,
      snoozeCompletion: () => completion.snooze.toggle(),
      openSettings: () => openSettings(`@ext:${context.extension.id}`),
      showLog: () => log.channel.show(),
      showMenu: () => showMenu(statusItem.status, completion.snooze),
    }),
  );
}
