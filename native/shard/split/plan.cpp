#include "shard/split/plan.h"

#include <algorithm>
#include <sstream>
#include <utility>

#include "shard/error.h"
#include "shard/split/layout.h"

namespace shardscope::shard {
namespace {

std::string header(int devices) {
  return "shardscope plan 1 for " + std::to_string(devices) + " devices";
}

std::optional<Pattern::Run> parse_run(const std::string& word, int devices) {
  std::istringstream text(word);
  Pattern::Run run{0, 0};
  if (!(text >> run.length) || run.length <= 0 || run.length > int64_t{1} << 48 || text.get() != ':') return {};
  if (word.substr(word.find(':')) == ":all") return Pattern::Run{run.length, kAllDevices};
  do {
    int device = -1;
    if (!(text >> device) || device < 0 || device >= devices) return {};
    run.mask = normalized(run.mask | only(device), devices);
  } while (text.get() == ',');
  return text.eof() ? std::optional(run) : std::nullopt;
}

}  // namespace

std::string Plan::key_of(const ggml_tensor& tensor) {
  std::string key = std::string(tensor.name) + " " + ggml_type_name(tensor.type);
  std::replace_if(
      key.begin(), key.end(), [](char letter) { return letter == '\t' || letter == '\n'; }, ' ');
  for (int dim = 0; dim < ggml_n_dims(&tensor); ++dim) key += (dim == 0 ? " " : "x") + std::to_string(tensor.ne[dim]);
  return key;
}

Pattern Plan::pattern_of(const ggml_tensor& tensor) const {
  const std::string key = key_of(tensor);
  auto entry = patterns_.find(key);
  if (entry == patterns_.end()) {
    // A split within each row holds for any number of rows, so it serves a cache of any context length.
    const std::string row = key.substr(0, key.find('x', key.rfind(' '))) + "x";
    entry = patterns_.lower_bound(row);
    const bool has_same_row = entry != patterns_.end() && entry->first.compare(0, row.size(), row) == 0;
    if (!has_same_row || tensor.ne[0] % entry->second.period() != 0) return {};
  }
  if (ggml_nelements(&tensor) % entry->second.period() != 0 || !is_block_aligned(entry->second, tensor.type)) {
    throw Error("the plan's runs do not divide " + key + " into whole blocks");
  }
  return entry->second;
}

void Plan::set(const std::string& key, const Pattern& pattern) {
  // Equal patterns share their runs, so that `derive` can compare them by address.
  const auto known = std::find(distinct_.begin(), distinct_.end(), pattern);
  patterns_[key] = known != distinct_.end() ? *known : distinct_.emplace_back(pattern);
}

std::string Plan::to_text(int devices) const {
  std::string text = header(devices) + "\n";
  for (const auto& [key, pattern] : patterns_) {
    text += key + "\t" + shard::to_text(pattern) + (matrices_.count(key) != 0 ? " matrix\n" : "\n");
  }
  return text;
}

Plan Plan::from_text(const std::string& text, int devices) {
  std::istringstream lines(text);
  std::string line;
  const auto next_line = [&] {
    if (!std::getline(lines, line)) return false;
    if (!line.empty() && line.back() == '\r') line.pop_back();
    return true;
  };
  if (!next_line() || line != header(devices)) {
    throw Error("the plan does not start with \"" + header(devices) + "\"; make it again for these devices");
  }

  Plan plan;
  for (int number = 2; next_line(); ++number) {
    if (line.empty()) continue;
    const size_t tab = line.find('\t');
    std::istringstream words(tab == std::string::npos ? "?" : line.substr(tab));
    std::vector<Pattern::Run> runs;
    for (std::string word; words >> word;) {
      if (word == "matrix") {
        plan.mark_as_matrix(line.substr(0, tab));
        continue;
      }
      const std::optional<Pattern::Run> run = parse_run(word, devices);
      if (!run) throw Error("line " + std::to_string(number) + " of the plan is not a tensor, a tab and runs");
      runs.push_back(*run);
    }
    plan.set(line.substr(0, tab), Pattern(runs));
  }
  return plan;
}

std::string to_text(const Pattern& pattern) {
  std::string text;
  for (const Pattern::Run& run : pattern.runs()) {
    text += (text.empty() ? "" : " ") + std::to_string(run.length) + (run.mask == kAllDevices ? ":all" : "");
    char separator = ':';
    for (int device = 0; device < kMaxDevices && run.mask != kAllDevices; ++device) {
      if (holds(run.mask, device)) text += std::exchange(separator, ',') + std::to_string(device);
    }
  }
  return text;
}

}  // namespace shardscope::shard
