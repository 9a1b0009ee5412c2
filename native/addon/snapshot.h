#pragma once

#include <napi.h>

#include "shard/snapshot.h"

namespace shardscope::addon {

/// `NativeSnapshot` of extension/engine/addon.ts.
Napi::Value to_js(Napi::Env env, const shard::Snapshot& snapshot, size_t tokens);

}  // namespace shardscope::addon
