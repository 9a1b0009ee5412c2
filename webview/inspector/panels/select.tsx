import type { VNode } from 'preact';

interface Props<Value> {
  label: string;
  value: Value;
  values: readonly Value[];
  /** An option's text, if not its value. */
  format?: (value: Value) => string;
  onChoose: (value: Value) => void;
}

export function Select<Value extends string>({ label, value, values, format, onChoose }: Props<Value>): VNode {
  return (
    <select
      aria-label={label}
      title={label}
      value={value}
      onChange={({ currentTarget }) => onChoose(values[currentTarget.selectedIndex] ?? value)}
    >
      {values.map((option) => (
        <option key={option} value={option}>
          {format?.(option) ?? option}
        </option>
      ))}
    </select>
  );
}
