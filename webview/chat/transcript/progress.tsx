import type { VNode } from 'preact';

export function Progress({ label, fraction }: { label: string; fraction: number }): VNode {
  return (
    <label class="progress muted">
      <span>{label}</span>
      <span>{fraction > 0 && `${Math.floor(fraction * 100)}%`}</span>
      <progress value={fraction} />
    </label>
  );
}
