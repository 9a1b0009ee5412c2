#pragma once

#include "shard/devices/setup.h"
#include "shard/error.h"

namespace shardscope::shard {

/// The microseconds for one all-reduce of rows of 4,096 values. They include a small product and an addition.
struct SumTimes {
  double decode;   ///< For one row.
  double prefill;  ///< For 512 rows.
};

/// The members lack the path, or the memory for it. That is not a fault of theirs.
struct Unavailable : Error {
  using Error::Error;
};

/// Checks and times the setup's path on its members. Every device must get the right sums, and the same bits. The check
/// is needed because some drivers' peer access loses data, and some backends round, both silently.
///
/// Throws `Unavailable`, `Error` if the path fails, or `LostDevice` if it hangs. It may also abort, so run it in a
/// disposable process.
SumTimes try_path(const Setup& setup);

}  // namespace shardscope::shard
