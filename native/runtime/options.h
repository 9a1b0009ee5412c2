#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ggml-backend.h"
#include "shard/devices/all_reduce_path.h"
#include "shard/devices/member.h"

namespace shardscope::runtime {

enum class Mode { single, layer, tensor };

struct DeviceChoice {
  std::string name;  ///< As shown to the user.
  ggml_backend_dev_t device = nullptr;
  double share = 1;
  int threads = 1;  ///< For a CPU shard.
};

/// How drafts are made for speculative decoding.
struct Draft {
  enum class Kind { off, ngram, model, mtp, dflash, dflash2 };

  static Draft off(std::string reason) { return {Kind::off, "", false, 0, std::move(reason)}; }

  bool is_dflash() const { return kind == Kind::dflash || kind == Kind::dflash2; }

  Kind kind = Kind::off;
  std::string path;         ///< The drafter's own file, if any. It decides the kind.
  bool is_default = false;  ///< The user did not ask for drafts, so they are used only where they pay.

  // The dry run settles these.
  uint32_t tokens = 0;  ///< The longest draft.
  std::string reason;   ///< Why drafting was turned off.
};

/// How to load a model. addon/options.cpp reads these from JavaScript.
struct ModelOptions {
  std::string path;
  Mode mode = Mode::single;
  std::vector<DeviceChoice> devices;
  size_t max_buffer = SIZE_MAX;
  int gpu_layers = -1;  ///< Negative for all.
  bool experts_on_host = false;
  bool repack = true;  ///< Rearrange weights for the CPU's kernels. They cannot be read back then.
  std::string lora;
  std::string chat_template;  ///< Jinja source. Empty for the model's own.
  int threads = 1;            ///< For the layers that stay on the host.
  std::optional<int> stall_timeout_ms;
  shard::Path all_reduce;  ///< For tensor mode. It must have passed its trial.

  // These shape the graph, and therefore the plan. All contexts of a model share them.
  uint32_t batch = 512;  ///< The most tokens that one step takes.
  uint32_t context = 0;  ///< 0 for the model's own, up to a limit.
  ggml_type key_type = GGML_TYPE_F16;
  ggml_type value_type = GGML_TYPE_F16;
  std::optional<bool> flash_attention;  ///< By default, if the devices support it.
  bool kv_on_host = false;
  Draft draft;

  bool has_cpu_device() const {
    return std::any_of(devices.begin(), devices.end(),
                       [](const DeviceChoice& choice) { return shard::is_cpu(choice.device); });
  }
};

}  // namespace shardscope::runtime
