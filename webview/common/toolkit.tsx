// The toolkit is archived upstream. No other module imports it, so that it can be replaced here.
import { provideVSCodeDesignSystem, vsCodeButton } from '@vscode/webview-ui-toolkit';
import { h, type ComponentChildren, type VNode } from 'preact';
import { Icon } from './icon';

provideVSCodeDesignSystem().register(vsCodeButton());

interface Pressable {
  disabled?: boolean;
  onClick: () => void;
}

export function Button(
  props: Pressable & { appearance?: 'primary' | 'secondary'; children: ComponentChildren },
): VNode {
  return h('vscode-button', props);
}

/** `label` is both the tooltip and what a screen reader says. */
export function IconButton({ icon, label, ...props }: Pressable & { icon: string; label: string }): VNode {
  const attributes = { ...props, appearance: 'icon', title: label, 'aria-label': label };
  return h('vscode-button', attributes, <Icon name={icon} />);
}
