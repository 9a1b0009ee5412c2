import { randomBytes } from 'node:crypto';

export interface WebviewPage {
  title: string;
  /** Addresses of the bundle's two files. */
  script: string;
  style: string;
  /** The origin that serves them, as a content policy spells it. */
  source: string;
}

/** The toolkit's components each attach an empty style element. */
const emptyStyleHash = 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=';

/** The HTML of a webview. Its policy runs our one script, and loads nothing from outside the extension. */
export function webviewPage({ title, script, style, source }: WebviewPage): string {
  const nonce = randomBytes(16).toString('base64');
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${source} '${emptyStyleHash}'`,
    `font-src ${source}`,
    'img-src data:',
    'worker-src blob:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title}</title>
    <link rel="stylesheet" href="${style}">
  </head>
  <body>
    <div id="root"></div>
    <script nonce="${nonce}" src="${script}"></script>
  </body>
</html>`;
}
