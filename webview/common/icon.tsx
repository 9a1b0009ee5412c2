import '@vscode/codicons/dist/codicon.css';
import type { VNode } from 'preact';

/** A codicon, such as `refresh`. It is decoration: the text or label beside it carries the meaning. */
export function Icon({ name }: { name: string }): VNode {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}
