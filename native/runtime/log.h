#pragma once

#include <string>

#include "ggml.h"

namespace shardscope::runtime {

/// Sends errors and our own warnings to standard error; with SHARDSCOPE_VERBOSE, all but debug lines.
void route_log();

/// Where that sends each line, for a library with a log of its own.
void log_line(ggml_log_level level, const char* text, void* user);

/// llama.cpp returns null or a status, and gives the cause only in its log. This keeps the first error that is
/// logged on this thread while it lives.
class LoggedError {
 public:
  LoggedError();
  LoggedError(const LoggedError&) = delete;
  LoggedError& operator=(const LoggedError&) = delete;
  ~LoggedError();

  std::string message() const;

  /// What the user can do if memory was the cause, and else `otherwise`.
  std::string remedy(const char* otherwise) const;

 private:
  std::string line_;
  std::string* outer_;
};

}  // namespace shardscope::runtime
