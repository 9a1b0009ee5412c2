/** How each kind of image that a model can read begins, in base64. */
const signatures = { 'image/png': 'iVBORw0KGg', 'image/jpeg': '/9j/', 'image/gif': 'R0lGOD', 'image/bmp': 'Qk' };

/** The media type of a file in base64, by its content. */
export function imageTypeOf(data: string): string | undefined {
  return Object.entries(signatures).find(([, start]) => data.startsWith(start))?.[0];
}
