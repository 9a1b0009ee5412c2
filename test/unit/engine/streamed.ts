import { TextStream } from '../../../extension/engine/output/text-stream';

/** All that a text stream shows of these tokens. */
export function streamed(pieces: Uint8Array[], stops: string[]) {
  let shown = '';
  const stream = new TextStream(stops, (text) => (shown += text));
  for (const piece of pieces) if (!stream.hasStopped) stream.write(piece);
  stream.end();
  return shown;
}
