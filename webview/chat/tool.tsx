import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon } from '../common/icon';
import { host } from './host';

const copiedMs = 1500;

interface Props {
  icon: string;
  /** Both the tooltip and what a screen reader says. */
  label: string;
  disabled?: boolean;
  /** Unlike a disabled button, it keeps the focus. */
  'aria-disabled'?: boolean;
  onClick: () => void;
}

/** A button with an icon alone. A transcript has hundreds, so it is a plain element and not the toolkit's. */
export function Tool({ icon, label, ...props }: Props): VNode {
  return (
    <button class="tool" title={label} aria-label={label} {...props}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyTool({ label, text }: { label: string; text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    const timer = isCopied ? setTimeout(() => setCopied(false), copiedMs) : undefined;
    return () => clearTimeout(timer);
  }, [isCopied]);
  const copy = (): void => {
    host.post({ kind: 'copy', text });
    setCopied(true);
  };
  return <Tool icon={isCopied ? 'check' : 'copy'} label={isCopied ? 'Copied' : label} onClick={copy} />;
}
