import { describe, expect, it } from 'vitest';
import { findLayerFaults } from '../../../scripts/lib/layers';

const table = { app: ['core', 'vscode'], core: [], 'native/runtime': ['native/shard', 'llama'], 'native/shard': [] };
const faultsOf = (sources) => findLayerFaults(new Map(Object.entries(sources)), table);

describe('the check of layers', () => {
  it('passes what the table allows', () => {
    const sources = {
      'app/a.ts': "import 'vscode'; import '../core/b';",
      'core/b.ts': "import 'zod';",
      'native/runtime/a.cpp': '#include "llama.h"\n#include "shard/b.h"',
      'native/shard/b.h': '#include <vector>',
    };
    expect(faultsOf(sources)).toEqual([]);
  });

  it.each([
    [{ 'app/a.ts': '', 'core/b.ts': "import type { A } from '../app/a';" }, 'core may not use app'],
    [{ 'core/b.ts': "import * as vscode from 'vscode';" }, 'core may not use vscode'],
    [{ 'native/runtime/a.h': '', 'native/shard/b.h': '#include "runtime/a.h"' }, 'may not use native/runtime'],
    [{ 'native/shard/b.cpp': '#include "llama.h"' }, 'native/shard may not use llama'],
    [{ 'core-tools/a.ts': '' }, 'is in no layer'],
    [{ 'core/a.ts': "import './b';", 'core/b.tsx': "import './a';" }, 'core/a.ts → core/b.tsx → core/a.ts'],
  ])('finds the fault in %j', (sources, fault) => {
    expect(faultsOf(sources)).toEqual([expect.stringContaining(fault)]);
  });
});
