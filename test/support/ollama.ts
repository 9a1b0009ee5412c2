import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Adds `NAME:TAG` to Ollama's folder of models, with these layers by their kinds. Returns each layer's path. */
export function writeOllamaModel<Kind extends string>(
  folder: string,
  name: string,
  contents: Record<Kind, Buffer | string>,
): Record<Kind, string> {
  const write = (path: string, content: Buffer | string): string => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  };
  const paths = {} as Record<Kind, string>;
  const layers = Object.entries<Buffer | string>(contents).map(([kind, content]) => {
    const hash = createHash('sha256').update(content).digest('hex');
    paths[kind as Kind] = write(join(folder, `blobs/sha256-${hash}`), content);
    return { mediaType: `application/vnd.ollama.image.${kind}`, digest: `sha256:${hash}`, size: content.length };
  });
  write(join(folder, 'manifests/registry.ollama.ai/library', ...name.split(':')), JSON.stringify({ layers }));
  return paths;
}
