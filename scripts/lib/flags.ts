/** An option for `parseArgs`, with its default. */
export const text = (value: string): { type: 'string'; default: string } => ({ type: 'string', default: value });

/** Reads an option of `values` by its name, as a whole number. */
export function wholeNumbersOf<Name extends string>(values: Record<Name, string>): (name: Name) => number {
  return (name) => {
    if (!/^\d+$/.test(values[name])) throw new Error(`--${name} must be a whole number.`);
    return Number(values[name]);
  };
}
