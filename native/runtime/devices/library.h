#pragma once

#include <filesystem>
#include <memory>

namespace shardscope::runtime {

/// A shared library, which may have failed to load. It then has no functions.
class Library {
 public:
  explicit Library(const std::filesystem::path& path);

  /// Null if there is none of that name.
  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  std::shared_ptr<void> handle_;
};

}  // namespace shardscope::runtime
