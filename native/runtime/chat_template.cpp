#include "runtime/chat_template.h"

#include <utility>

#include "chat.h"
#include "runtime/errors.h"

namespace shardscope::runtime {

ChatTemplate::ChatTemplate(std::shared_ptr<const Model> model) : model_(std::move(model)) {
  if (!vocabulary().has_tokenizer()) return;
  try {
    templates_ = common_chat_templates_init(model_->get(), model_->options().chat_template);
  } catch (const std::exception& error) {
    failure_ = error.what();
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
