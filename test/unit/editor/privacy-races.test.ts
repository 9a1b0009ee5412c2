import { setImmediate as settle } from 'node:timers/promises';
import { beforeEach, expect, it, vi } from 'vitest';
import { Ring } from '../../../extension/completion/ring';
import { Trail } from '../../../extension/editor/completion/trail';
import { WorkspacePrivacy } from '../../../extension/editor/workspace-privacy';

const { fs, fire, vscode } = vi.hoisted(() => {
  const listeners = new Map();
  const fire = (name, event?) => listeners.get(name)(event);
  /** Has every event that is asked for. */
  const withEvents = (members) =>
    new Proxy(members, {
      get: (_, name: string) =>
        name.startsWith('onDid') ? (listener) => (listeners.set(name, listener), { dispose() {} }) : members[name],
    });
  const fs = { stat: vi.fn(), readFile: vi.fn() };
  const workspace = withEvents({
    fs,
    workspaceFolders: [{ uri: { scheme: 'memory' } }],
    textDocuments: [],
    getWorkspaceFolder: () => undefined,
    createFileSystemWatcher: () => withEvents({}),
  });
  return {
    fs,
    fire,
    vscode: { workspace, window: withEvents({}), FileType: { File: 1 }, EndOfLine: {}, Range: class {} },
  };
});
vi.mock('vscode', () => vscode);

const uriOf = (path: string) => ({ scheme: 'memory', path, with: ({ path }) => uriOf(path), toString: () => path });

function open(path: string, text: string) {
  const document = {
    text,
    uri: uriOf(path),
    lineCount: 1,
    lineAt: () => ({ text: document.text }),
    getText: () => document.text,
    positionAt: () => undefined,
  };
  vscode.workspace.textDocuments.push(document);
  return document;
}

const goTo = (document) => fire('onDidChangeActiveTextEditor', { document, selection: { active: { line: 0 } } });

let gitignore: string;
let ring: Ring;
let trail: Trail;

beforeEach(() => {
  gitignore = '';
  vscode.workspace.textDocuments.length = 0;
  fs.stat.mockImplementation(async ({ path }) =>
    path === '/.gitignore' ? { type: 1, size: 1 } : Promise.reject(new Error('not found')),
  );
  fs.readFile.mockImplementation(async () => Buffer.from(gitignore));
  ring = new Ring();
  trail = new Trail(ring, new WorkspacePrivacy(), { wanted: {}, of: () => ({ isEnabled: true }) });
});

it('judges a keystroke anew if the rules change while it is judged', async () => {
  const [visited, typedIn] = [open('/visited.py', 'VISITED'), open('/main.py', '')];
  [visited, typedIn].forEach(goTo);
  await settle();
  expect(ring.all).toHaveLength(1);

  fs.readFile.mockImplementationOnce(async () => {
    gitignore = '*.py';
    fire('onDidChange');
    return Buffer.from('');
  });
  expect(await trail.exclusionOf(typedIn)).toBe('This file is excluded by /.gitignore.');
  expect(ring.all).toEqual([]);
});

it('takes a chunk out of the prompt for a change that no watcher has told of', async () => {
  const [visited, typedIn] = [open('/visited.py', 'VISITED'), open('/main.py', '')];
  [visited, typedIn].forEach(goTo);
  await settle();
  gitignore = 'visited.py';
  expect(await trail.exclusionOf(typedIn)).toBeUndefined();
  expect(ring.all).toEqual([]);
});

it('takes no chunk of a key that is deleted before the chunk has its turn', async () => {
  const withKey = open('/a.py', ['-----BEGIN', 'RSA PRIVATE KEY-----'].join(' '));
  [withKey, open('/main.py', '')].forEach(goTo);
  withKey.text = '';
  await settle();
  expect(ring.all).toEqual([]);
});

it('leaves out the files of a virtual workspace whose ignore file cannot be read, or is huge', async () => {
  fs.readFile.mockRejectedValue(new Error('the connection is lost'));
  expect(await trail.exclusionOf(open('/a.py', ''))).toMatch(/left out.*the connection is lost/);
  fs.stat.mockResolvedValue({ type: 1, size: 2 ** 30 });
  expect(await trail.exclusionOf(open('/b.py', ''))).toMatch(/left out.*is over 4 MiB/);
});
