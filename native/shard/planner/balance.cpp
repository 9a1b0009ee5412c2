#include "shard/planner/balance.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "shard/split/layout.h"

namespace shardscope::shard {
namespace {

/// The smallest thing that can go to a device independently: one atom, or all atoms of a group.
struct Unit {
  std::vector<Atom> members;
  std::vector<Atom> shared;
  int64_t bytes = 0;
};

/// Interchangeable units, such as one layer's heads, in their tensors' order.
using UnitSet = std::vector<Unit>;

std::map<Atom, int64_t> weigh_atoms(Labels& labels) {
  std::map<Atom, int64_t> bytes;
  for (const auto& [key, entry] : labels.tensors) {
    const Pattern pattern = in_bytes(labels.atoms.find(entry.atoms.value_or(Pattern())), entry.tensor->type);
    const int64_t repeats = int64_t(dense_bytes(*entry.tensor)) / pattern.period();
    for (const Pattern::Run& run : pattern.runs()) {
      if (run.mask != kMirrored) bytes[run.mask] += run.length * repeats;
    }
  }
  return bytes;
}

/// Layers that read the same KV head must divide its group alike.
void align_groups(Labels& labels) {
  std::unordered_map<Atom, const Group*> first_groups;
  for (const Group& group : labels.groups) {
    const Atom shared = labels.atoms.find(group.shared);
    if (shared == kMirrored) continue;
    const std::vector<Atom>& first = first_groups.try_emplace(shared, &group).first->second->members;
    const size_t most = std::max(first.size(), group.members.size());
    for (size_t index = 0; index < most; ++index) {
      labels.atoms.join(first[index * first.size() / most], group.members[index * group.members.size() / most]);
    }
  }
}

/// With fewer tiles, one extra tile costs a device more time than aligned kernels gain.
constexpr int64_t kLeastTilesPerDevice = 8;

/// Merges neighbouring units into tiles, if together they are a matrix's `rows` and there are enough of them.
UnitSet in_tiles(UnitSet set, int64_t rows, int64_t tile_rows, int64_t devices) {
  const auto units = int64_t(set.size());
  if (rows % tile_rows != 0 || rows % units != 0) return set;
  const int64_t per_tile = tile_rows / std::gcd(tile_rows, rows / units);
  if (per_tile == 1 || units / per_tile < kLeastTilesPerDevice * devices) return set;
  UnitSet tiles(units / per_tile);
  for (int64_t index = 0; index < units; ++index) {
    const Unit& unit = set[index];
    Unit& tile = tiles[index / per_tile];
    tile.members.insert(tile.members.end(), unit.members.begin(), unit.members.end());
    tile.shared.insert(tile.shared.end(), unit.shared.begin(), unit.shared.end());
    tile.bytes += unit.bytes;
  }
  return tiles;
}

/// Returns the sets in the order in which the graph uses them.
std::vector<UnitSet> collect_sets(Labels& labels, int64_t tile_rows, int64_t devices) {
  Atoms grouped = labels.atoms;
  std::unordered_map<Atom, bool> is_shared;
  for (const Group& group : labels.groups) {
    Atom first = labels.atoms.find(group.shared);
    if (first != kMirrored) is_shared.try_emplace(first, true);
    for (const Atom member : group.members) {
      const Atom atom = labels.atoms.find(member);
      if (atom == kMirrored) continue;
      is_shared[atom] = false;
      first = first == kMirrored ? atom : grouped.join(first, atom);
    }
  }

  std::map<Atom, Unit> units;
  for (const auto& [atom, bytes] : weigh_atoms(labels)) {
    Unit& unit = units[grouped.find(atom)];
    (is_shared[atom] ? unit.shared : unit.members).push_back(atom);
    unit.bytes += bytes;
  }

  std::vector<UnitSet> sets;
  std::map<std::pair<Atom, int64_t>, size_t> positions;
  for (auto& [first, unit] : units) {
    const auto [position, is_new] = positions.try_emplace({labels.atoms.origin(first), unit.bytes}, sets.size());
    if (is_new) sets.emplace_back();
    sets[position->second].push_back(std::move(unit));
  }
  for (const auto& [kind, position] : positions)
    sets[position] = in_tiles(std::move(sets[position]), labels.atoms.extent_of(kind.first), tile_rows, devices);
  return sets;
}

std::vector<int> by_debt(std::vector<int> devices, const std::vector<double>& owed) {
  std::stable_sort(devices.begin(), devices.end(), [&](int a, int b) { return owed[a] > owed[b]; });
  return devices;
}

class Balancer {
 public:
  explicit Balancer(const std::vector<double>& shares) : shares_(shares) {
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
    for (int device = 0; device < int(shares.size()); ++device) {
      shares_[device] /= total;
      if (shares[device] > 0) active_.push_back(device);
    }
  }

  void assign(const UnitSet& set) {
    std::vector<double>& owed = owed_.try_emplace(set.size(), shares_.size()).first->second;
    const bool has_spare_devices = set.size() < active_.size();
    // If a quantisation block ties two groups together, dividing the unit would give a device unequal parts of both.
    const bool can_divide_units = set.front().members.size() > 1 && set.front().shared.size() <= 1;
    // Giving a lone atom to one device would only add traffic.
    if (set.size() == 1 && !can_divide_units && active_.size() > 1) return;

    for (const int device : active_) owed[device] += shares_[device] * double(set.size() * set.front().bytes);
    if (has_spare_devices && can_divide_units) {
      const std::vector<std::vector<int>> subsets = partition_devices(set.size(), owed);
      for (size_t index = 0; index < set.size(); ++index) divide(set[index], subsets[index], owed);
    } else {
      const std::vector<int> devices = deal(set.size(), double(set.front().bytes), active_, owed);
      for (size_t index = 0; index < set.size(); ++index) {
        for (const Atom atom : set[index].members) masks_[atom] = only(devices[index]);
        for (const Atom atom : set[index].shared) masks_[atom] = only(devices[index]);
      }
    }
  }

  DeviceMask mask_of(Atom atom) const {
    const auto known = masks_.find(atom);
    return known == masks_.end() ? kAllDevices : normalized(known->second, int(shares_.size()));
  }

 private:
  /// Assigns `count` items to devices in contiguous runs. Each device gets its share rounded down, and those that are
  /// owed the most bytes get one more.
  std::vector<int> deal(size_t count, double bytes, const std::vector<int>& devices, std::vector<double>& owed) const {
    double total_share = 0;
    for (const int device : devices) total_share += shares_[device];
    std::vector<int> dealt;
    const auto give = [&](int device, size_t items) {
      dealt.insert(dealt.end(), items, device);
      owed[device] -= double(items) * bytes;
    };
    constexpr double kRoundingSlack = 1e-9;
    for (const int device : devices)
      give(device, size_t(double(count) * shares_[device] / total_share + kRoundingSlack));
    for (const int device : by_debt(devices, owed)) give(device, dealt.size() < count ? 1 : 0);
    std::sort(dealt.begin(), dealt.end());
    return dealt;
  }

  /// Divides the devices into `count` subsets. The devices that are owed the most end up in the smallest subsets.
  std::vector<std::vector<int>> partition_devices(size_t count, const std::vector<double>& owed) const {
    const std::vector<int> devices = by_debt(active_, owed);
    std::vector<std::vector<int>> subsets(count);
    std::vector<double> subset_owed(count);
    for (size_t rank = 0; rank < devices.size(); ++rank) {
      const size_t subset =
          rank < count ? rank : std::min_element(subset_owed.begin(), subset_owed.end()) - subset_owed.begin();
      subsets[subset].push_back(devices[rank]);
      subset_owed[subset] += std::max(0.0, owed[devices[rank]]);
    }
    return subsets;
  }

  void divide(const Unit& unit, const std::vector<int>& subset, std::vector<double>& owed) {
    const size_t count = unit.members.size();
    const std::vector<int> devices = deal(count, double(unit.bytes) / double(count), subset, owed);
    for (size_t index = 0; index < count; ++index) {
      masks_[unit.members[index]] = only(devices[index]);
      for (const Atom atom : unit.shared) masks_[atom] |= only(devices[index]);
    }
  }

  std::vector<double> shares_;
  std::vector<int> active_;
  std::map<size_t, std::vector<double>> owed_;  ///< The bytes owed to each device, by the size of the set.
  std::unordered_map<Atom, DeviceMask> masks_;
};

}  // namespace

Plan balance(Labels& labels, const std::vector<double>& shares, const Alignments& alignments) {
  align_groups(labels);
  Balancer balancer(shares);
  for (const UnitSet& set : collect_sets(labels, alignments.matrix_rows, int64_t(shares.size()))) balancer.assign(set);
  Plan plan;
  for (const auto& [key, entry] : labels.tensors) {
    const auto mask_of = [&](Atom atom) { return balancer.mask_of(labels.atoms.find(atom)); };
    plan.set(key, entry.atoms.value_or(Pattern()).relabelled(mask_of));
  }
  return plan;
}

}  // namespace shardscope::shard
