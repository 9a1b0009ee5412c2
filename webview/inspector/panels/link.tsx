import type { ComponentChildren, VNode } from 'preact';

interface Props {
  title?: string;
  disabled?: boolean;
  /** It leads to where the user is. */
  isCurrent?: boolean;
  onClick: () => void;
  children: ComponentChildren;
}

/** A button that reads as part of the text. */
export function Link({ isCurrent, ...props }: Props): VNode {
  return <button type="button" class="text-link" aria-current={isCurrent} {...props} />;
}
