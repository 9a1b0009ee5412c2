#pragma once

#include <napi.h>

#include "runtime/placement/dry_run.h"

namespace shardscope::addon {

/// `Survey` of extension/engine/addon.ts, and `Drafter` of the engine's API.
Napi::Value to_js(Napi::Env env, const runtime::Survey& survey);
Napi::Value to_js(Napi::Env env, const runtime::Draft& draft);

}  // namespace shardscope::addon
