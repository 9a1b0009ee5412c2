const units = ['B', 'KiB', 'MiB', 'GiB', 'TiB'] as const;

/** What would be written as 1024 of one unit is 1 of the next. */
const roundsUpFrom = 1023.5 / 1024;

/** `1536` is `1.5 KiB`. */
export function formatBytes(bytes: number): string {
  const power = Math.min(units.length - 1, Math.floor(Math.log2(Math.max(1, bytes) / roundsUpFrom) / 10));
  const value = bytes / 1024 ** power;
  return `${value >= 100 || power === 0 ? Math.round(value) : Number(value.toFixed(1))} ${units[power] ?? ''}`;
}

/** Reads `64MiB`, `8 GB`, `1.5g` or `4096`. As on the box of a graphics card, a GB is 1024 MB. */
export function parseBytes(text: string): number | undefined {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?|b)?$/i.exec(text.trim());
  if (!match) return undefined;
  const power = match[2] ? 'kmgt'.indexOf(match[2].toLowerCase()) + 1 : 0;
  const bytes = Math.floor(Number(match[1]) * 1024 ** power);
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}
