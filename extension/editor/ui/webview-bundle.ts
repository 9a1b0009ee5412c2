import * as vscode from 'vscode';
import type { ZodType } from 'zod';
import { webviewPage } from './webview-page';

interface Bundle<Message> {
  name: 'chat' | 'inspector';
  title: string;
  /** Messages from the page that do not fit are dropped. */
  schema: ZodType<Message>;
  receive: (message: Message) => void;
}

/** Shows one of `dist/webview` in a webview, and listens to it until the result is disposed of. */
export function showBundle<Message>(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  { name, title, schema, receive }: Bundle<Message>,
): vscode.Disposable {
  const folder = vscode.Uri.joinPath(extensionUri, 'dist', 'webview');
  const address = (file: string): string => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder] };
  webview.html = webviewPage({
    title,
    script: address(`${name}.js`),
    style: address(`${name}.css`),
    source: webview.cspSource,
  });
  return webview.onDidReceiveMessage((data: unknown) => {
    const result = schema.safeParse(data);
    if (result.success) receive(result.data);
  });
}
