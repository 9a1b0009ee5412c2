#include "runtime/chat/chat_template.h"

#include <utility>

#include "chat.h"
#include "runtime/errors.h"

namespace shardscope::runtime {

namespace {

/// llama.cpp rethrows a parser's error without its message, so this parses the source again.
std::string find_syntax_error(const char* source, const std::exception& otherwise) {
  try {
    const common_chat_template parsed(source ? source : "", "", "");
    return otherwise.what();
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// A template that reads the wrong field of a message would silently drop every question.
bool shows_questions(const common_chat_templates* templates) {
  constexpr const char* kQuestion = "Which question is this?";
  common_chat_templates_inputs inputs;
  common_chat_msg& message = inputs.messages.emplace_back();
  message.role = "user";
  message.content = kQuestion;
  std::string prompt;
  const common_chat_params rendered = common_chat_templates_apply(templates, inputs);
  for (const auto& part : rendered.prompt.parts) prompt += part.text;
  return prompt.find(kQuestion) != std::string::npos;
}

}  // namespace

ChatTemplate::ChatTemplate(std::shared_ptr<const Model> model) : model_(std::move(model)) {
  if (!vocabulary().has_tokenizer()) return;
  const std::string& named = model_->options().chat_template;
  try {
    templates_ = common_chat_templates_init(model_->get(), named);
    if (!named.empty() && !shows_questions(templates_.get())) failure_ = "it leaves out the content of a message.";
  } catch (const std::exception& error) {
    failure_ =
        find_syntax_error(named.empty() ? llama_model_chat_template(model_->get(), nullptr) : named.c_str(), error);
  }
  if (!named.empty() && !failure_.empty()) {
    throw Refusal("The chat template that is set cannot be used: " + failure_ + "\nMend its file, or name another.");
  }
}

const common_chat_templates* ChatTemplate::get() const {
  vocabulary().require_tokenizer();
  if (!templates_) refuse(failure_);
  return templates_.get();
}

bool ChatTemplate::can(const char* ability) const {
  return templates_ && common_chat_templates_get_caps(templates_.get()).at(ability).get<bool>();
}

void ChatTemplate::refuse(const std::string& cause) {
  throw Refusal("The model's chat template failed: " + cause +
                "\nStart a new chat, name another template, or choose another model.");
}

}  // namespace shardscope::runtime
