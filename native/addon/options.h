#pragma once

#include <napi.h>

#include "runtime/options.h"

namespace shardscope::addon {

runtime::ModelOptions read_options(Napi::Value value);

ggml_backend_dev_t read_device_name(Napi::Value value);

}  // namespace shardscope::addon
