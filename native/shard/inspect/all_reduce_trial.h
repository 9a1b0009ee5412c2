#pragma once

#include "shard/devices/setup.h"
#include "shard/error.h"

namespace shardscope::shard {

/// Microseconds for one sum of rows of 4,096 values, with the small product before it and the addition after it.
struct SumTimes {
  double decode;   ///< Of one row.
  double prefill;  ///< Of 512 rows.
};

/// These members do not have the path, or no room for it. That says nothing against them.
struct Unavailable : Error {
  using Error::Error;
};

/// Checks the setup's path on its members, and times it. Every device must get the right sums, and the same bits:
/// drivers offer peer access that silently loses data, and backends round without a word.
///
/// Throws `Unavailable`, `Error` with the reason if the path fails, or `LostDevice` if it hangs. It may also abort, so
/// it belongs in a process of its own.
SumTimes try_path(const Setup& setup);

}  // namespace shardscope::shard
