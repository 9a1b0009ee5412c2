#include "runtime/devices/nvidia.h"

#include "runtime/devices/library.h"

namespace shardscope::runtime {
namespace {

constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

template <typename... Arguments>
bool succeeds(const Library& library, const char* name, Arguments... arguments) {
  const auto function = library.find<int(Arguments...)>(name);
  return function && function(arguments...) == 0;
}

}  // namespace

std::optional<NvidiaDriver> ask_nvidia_driver() {
  // The driver starts threads, so it is never unloaded.
  static const Library& cuda = *new Library("libcuda.so.1");
  NvidiaDriver driver;
  int count = 0;
  if (!succeeds(cuda, "cuInit", 0U) || !succeeds(cuda, "cuDriverGetVersion", &driver.cuda_version) ||
      !succeeds(cuda, "cuDeviceGetCount", &count)) {
    return std::nullopt;
  }
  for (int index = 0; index < count; ++index) {
    int card = 0;
    int major = 0;
    int minor = 0;
    if (succeeds(cuda, "cuDeviceGet", &card, index) &&
        succeeds(cuda, "cuDeviceGetAttribute", &major, kCapabilityMajor, card) &&
        succeeds(cuda, "cuDeviceGetAttribute", &minor, kCapabilityMinor, card)) {
      driver.capabilities.push_back(10 * major + minor);
    }
  }
  return driver;
}

}  // namespace shardscope::runtime
