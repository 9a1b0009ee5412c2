/** Otherwise glibc raises this size with each large block that is freed, and then keeps a freed model's memory. */
const mmapThreshold = 'glibc.malloc.mmap_threshold=131072';

export function engineEnvironment(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return {
    ...inherited,
    ELECTRON_RUN_AS_NODE: '1',
    GGML_NO_BACKTRACE: '1',
    // Each step under way takes a thread of libuv's, and so does each read of a file.
    UV_THREADPOOL_SIZE: '16',
    // The user's own come last, and so win.
    GLIBC_TUNABLES: [mmapThreshold, inherited.GLIBC_TUNABLES].filter(Boolean).join(':'),
  };
}
