#pragma once

#include <napi.h>

#include "ggml-backend.h"

namespace shardscope::addon {

/// Adds `Hardware` of extension/engine/addon.ts.
void export_devices(Napi::Env env, Napi::Object exports);

/// Asking a remote device costs a round trip, so call this off the main thread.
ggml_backend_dev_props properties_of(ggml_backend_dev_t device);

/// `Device` of extension/engine/addon.ts.
Napi::Value describe_properties(Napi::Env env, const ggml_backend_dev_props& props);

}  // namespace shardscope::addon
