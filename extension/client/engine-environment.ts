/**
 * Left alone, glibc keeps much of what is freed, where `malloc_trim` cannot reach it, and more as the day goes on.
 * Each thread still has an arena of its own, so devices' threads do not wait for one another.
 */
const heapTunables = [
  // Otherwise the size above which a block goes straight back to the system rises with each one that does.
  'glibc.malloc.mmap_threshold=131072',
  // Each small block that a thread keeps for reuse holds on to its page.
  'glibc.malloc.tcache_count=0',
  'glibc.malloc.mxfast=0',
  'glibc.malloc.top_pad=0',
];

export function engineEnvironment(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return {
    ...inherited,
    ELECTRON_RUN_AS_NODE: '1',
    GGML_NO_BACKTRACE: '1',
    // Each step under way takes a thread of libuv's, and so does each read of a file.
    UV_THREADPOOL_SIZE: '16',
    // The user's own come last, and so win.
    GLIBC_TUNABLES: [...heapTunables, inherited.GLIBC_TUNABLES].filter(Boolean).join(':'),
  };
}
