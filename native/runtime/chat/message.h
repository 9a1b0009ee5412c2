#pragma once

#include <string>
#include <vector>

#include "runtime/model/vocabulary.h"

namespace shardscope::runtime {

struct Tool {
  std::string name;
  std::string description;
  std::string parameters;  ///< A JSON schema.
};

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;  ///< As JSON.
};

struct Message {
  std::string role;
  std::string content;
  std::string reasoning;
  std::vector<ToolCall> tool_calls;
  std::string tool_call_id;    ///< Of the call that a tool's message answers.
  std::vector<Tokens> images;  ///< What stands for each image in the prompt. They come before the content.
};

}  // namespace shardscope::runtime
