#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

// Left alone, glibc keeps the memory of every model and context that is freed, in an arena of whichever thread made it.

namespace shardscope::addon {

/// Large blocks then always go back to the system. Otherwise the threshold for that rises with each one that does.
inline void pin_heap_threshold() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
}

inline void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace shardscope::addon
