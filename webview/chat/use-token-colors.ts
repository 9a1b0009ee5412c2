import { useEffect } from 'preact/hooks';
import { tokenKinds } from '../../extension/protocol/token-kinds';
import { host, useMessage } from './host';

/** Keeps the variables `--token-KIND` at the colours of the editor's theme. */
export function useTokenColors(): void {
  useMessage('colors', ({ colors }) => {
    for (const kind of tokenKinds) document.body.style.setProperty(`--token-${kind}`, colors[kind] ?? null);
  });
  useEffect(() => {
    // Only the page is told which theme is in use: the settings name several, to follow the system.
    const ask = (): void => {
      const theme = document.body.dataset.vscodeThemeId;
      if (theme) host.post({ kind: 'theme', theme });
    };
    const observer = new MutationObserver(ask);
    observer.observe(document.body, { attributeFilter: ['data-vscode-theme-id'] });
    ask();
    return () => observer.disconnect();
  }, []);
}
