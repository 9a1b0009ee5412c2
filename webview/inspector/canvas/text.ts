/** The canvas is set in a monospaced font, so text is measured by counting, without a reflow. Sizes as in canvas.css. */
const characterWidths = { name: 12 * 0.61, small: 10 * 0.61 };

type Style = keyof typeof characterWidths;

export const widthOf = (text: string, style: Style): number => text.length * characterWidths[style];

/** Cuts out the middle, since a ggml name ends in its layer. */
export function shorten(text: string, width: number, style: Style): string {
  const room = Math.max(1, Math.floor(width / characterWidths[style]));
  if (text.length <= room) return text;
  const tail = Math.floor((room - 1) / 3);
  return `${text.slice(0, room - 1 - tail)}…${text.slice(text.length - tail)}`;
}

/** Two lines of small text, broken at a space. */
export function wrap(text: string, width: number): [string, string] {
  const room = Math.floor(width / characterWidths.small);
  if (text.length <= room) return [text, ''];
  const space = text.lastIndexOf(' ', room);
  const cut = space > 0 ? space : room;
  return [text.slice(0, cut), shorten(text.slice(cut).trim(), width, 'small')];
}
