#pragma once

#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "ggml-impl.h"

namespace shardscope::shard {

/// What an error's message says, for code that acts on it. A name is empty if no single one is at fault.
struct ErrorFacts {
  enum class Limit { none, memory, max_buffer };

  Limit limit = Limit::none;
  std::string device{};
  std::string tensor{};
};

/// A failure of the shard backend. The message names the node or tensor, and the device.
struct Error : std::runtime_error {
  explicit Error(const std::string& message, ErrorFacts known = {}) : runtime_error(message), facts(std::move(known)) {}

  ErrorFacts facts;
};

/// `device` is empty for the host.
inline Error out_of_memory(const std::string& message, const std::string& device = "") {
  return Error(message, {ErrorFacts::Limit::memory, device});
}

/// A device stopped answering, or its driver gave up. A thread may still hold our memory, so the process should end.
struct LostDevice : Error {
  using Error::Error;
};

/// While it lives, it keeps the facts of this thread's first error. ggml and llama.cpp pass on only a status.
class FirstError {
 public:
  FirstError() : outer_(std::exchange(slot(), this)) {}
  FirstError(const FirstError&) = delete;
  FirstError& operator=(const FirstError&) = delete;
  ~FirstError() { slot() = outer_; }

  static void note(const ErrorFacts& facts) {
    if (slot() && !slot()->facts_) slot()->facts_ = facts;
  }
  ErrorFacts facts() const { return facts_.value_or(ErrorFacts{}); }

 private:
  static FirstError*& slot() {
    thread_local FirstError* current = nullptr;
    return current;
  }

  std::optional<ErrorFacts> facts_;
  FirstError* outer_;
};

/// Runs `work`, and turns an exception into a log line and `failure`. ggml is C, so no exception may reach it.
template <typename Result, typename Work>
Result or_logged(Result failure, Work work) noexcept {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    FirstError::note({ErrorFacts::Limit::memory});
    GGML_LOG_ERROR("shard: the host has no room left in its memory\n");
    return failure;
  } catch (const std::exception& error) {
    if (const auto* ours = dynamic_cast<const Error*>(&error)) FirstError::note(ours->facts);
    GGML_LOG_ERROR("shard: %s\n", error.what());
    return failure;
  }
}

}  // namespace shardscope::shard
