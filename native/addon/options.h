#pragma once

#include <napi.h>

#include "runtime/options.h"
#include "shard/devices/setup.h"

namespace shardscope::addon {

/// Reads the devices and the all-reduce path for a trial.
shard::Setup read_trial(Napi::Value value);

runtime::ModelOptions read_options(Napi::Value value);

ggml_type type_named(const std::string& name);
ggml_backend_dev_t read_device_name(Napi::Value value);

}  // namespace shardscope::addon
