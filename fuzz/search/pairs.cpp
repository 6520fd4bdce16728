#include "fuzz/search/pairs.h"

#include <algorithm>
#include <utility>

#include "fuzz/search/tuning.h"

namespace micafuzz {

// A held source is put off as a whole, so only a handler that outlasts its own period can be struck by itself.
VectorSet Pairing::reentrantVectors() const {
  std::array<Cycle, kMostVectors> longest{};
  std::array<Cycle, kMostVectors> lastDue{};
  for (const auto& [key, way] : observations_.ways) longest[way.vector] = std::max(longest[way.vector], way.longest);
  VectorSet vectors = 0;
  for (const InterruptEvent& event : observations_.events) {
    const Cycle before = std::exchange(lastDue[event.vector], event.due);
    if (before != 0 && event.due - before < longest[event.vector]) vectors |= only(event.vector);
  }
  return vectors;
}

std::set<u16> Pairing::registersThatPartsSee() const {
  std::set<u16> addresses;
  for (const SharedPart& part : batch_.candidate.test.motes[batch_.candidate.node].parts) {
    for (std::size_t key = 0; key < part->settings.size() && !part->isSoldered(); ++key) {
      const PartKey::Type type = part->kind->keys[key].type;
      const std::optional<Pin> pin = part->settings[key].pin;
      if (!pin || (type != PartKey::Input && type != PartKey::Shared)) continue;
      const PortInfo& port = chip_.ports[pin->port];
      addresses.insert({port.PIN, port.DDR, port.PORT});
    }
  }
  return addresses;
}

Pairing::Pairing(Runner& runner, const Batch& batch, const Observations& observations,
                 const std::map<Vector, Observations::Way>& freeWays, bool stackIsTight)
    : runner_(runner), batch_(batch), observations_(observations), freeWays_(freeWays) {
  for (const auto& [key, way] : observations.ways) intruders_.push_back({key, &way});
  for (const auto& [vector, way] : freeWays) intruders_.push_back({vector, &way, true});
  for (const Intruder& each : intruders_) {
    longest_[each.way->vector] = std::max(longest_[each.way->vector], each.way->longest);
    const bool canMove =
        each.isNew || observations.events[each.way->events.front()].means != InterruptEvent::Means::None;
    if (canMove && each.way->longest > (slowest_ != nullptr ? slowest_->longest : kShortestDelay)) slowest_ = each.way;
  }
  for (const Intruder& each : intruders_) {
    if (slowest_ != nullptr && each.way->vector != slowest_->vector) ofOthers_.add(each.way->footprint);
  }
  for (const WindowGroup& group : groups_) {
    const Observations::Window& window = firstOf(group);
    if (window.kind == Observations::Window::Kind::Access)
      groupsByResource_.emplace(Footprint::resourceOf(chip_, window.gap.address), &group);
    if (window.kind != Observations::Window::Kind::DeepStack || !stackIsTight) continue;
    u16& lowest = lowestSps_.try_emplace(window.context, window.sp).first->second;
    lowest = std::min(lowest, window.sp);
  }
}

Risk Pairing::riskOf(const Observations::Window& window, const Intruder& intruder) const {
  if (intruder.isNew && (window.enabled & only(intruder.way->vector)) == 0) return Risk::None;
  if (!intruder.isNew && window.context == intruder.way->vector && (reentrant_ & only(window.context)) == 0)
    return Risk::None;
  const Risk risk = micafuzz::riskOf(window, *intruder.way, chip_);
  if (risk != Risk::Remote) return risk;
  if (window.kind == Observations::Window::Kind::DeepStack) {
    const auto lowest = lowestSps_.find(window.context);
    return lowestSps_.empty()                                          ? risk
           : lowest == lowestSps_.end() || window.sp <= lowest->second ? Risk::Shaped
                                                                       : Risk::Conflict;
  }
  // A part can tell how long the firmware takes from one move of its pins to the next.
  if (isLongest(*intruder.way) && seenByParts_.contains(window.gap.address)) return Risk::Conflict;
  return intruder.way == slowest_ && ofOthers_.at(window.gap.address) != 0 ? Risk::Delay : risk;
}

// Where nothing is shared, neither the values nor the handler's way can matter.
Pair::Keys Pairing::keysOf(const Observations::Window& window, const Intruder& intruder) const {
  const Candidate& candidate = batch_.candidate;
  const Gap& gap = window.gap;
  const Risk risk = riskOf(window, intruder);
  const u64 how = mix(node_, intruder.isNew, intruder.waker.value_or(RESET_vect), risk);
  const u64 state = mix(how, candidate.salt, candidate.addsNoise);
  const bool isDeep = window.kind == Observations::Window::Kind::DeepStack;
  const u64 variable = isDeep ? mix(window.sp, window.context, risk == Risk::Shaped ? candidate.salt : 0)
                              : accountedAddressOf(layout_, gap.address);
  return {mix(how, gap.pc, gap.sequelPc, gap.nextPartPc, variable, deedsIn(window, *intruder.way)),
          risk == Risk::Remote ? mix(state, gap.pc, intruder.way->vector) : mix(state, window.key, intruder.key)};
}

std::vector<std::pair<WindowId, Gap::Fit>> Pairing::windowsOf(const Observations::Window& window,
                                                              const Intruder& intruder) const {
  const Gap& gap = window.gap;
  std::vector<std::pair<WindowId, Gap::Fit>> windows;
  for (const auto& [to, fit] : {std::pair(gap.sequelPc, gap.fitOfSequel(intruder.way->footprint)),
                                std::pair(gap.nextPartPc, gap.fitOfParts(intruder.way->footprint))}) {
    if (fit != Gap::Fit::None)
      windows.push_back({{node_, accountedAddressOf(layout_, gap.address), gap.pc, to, intruder.way->vector}, fit});
  }
  return windows;
}

void Pairing::account(const WindowGroup& group, const Intruder& intruder) {
  const Observations::Window& window = firstOf(group);
  const bool canStrike = riskOf(window, intruder) != Risk::None;
  const bool isStartUpCode = window.sp == chip_.RAMEND && window.isGuarded;
  const bool isSavedByHandlers = window.gap.address == chip_.RAMPZ;
  if (isStartUpCode || isSavedByHandlers || (!canStrike && window.context == intruder.way->vector)) return;
  std::map<WindowId, u8>& facts = runner_.result().account.facts;
  const u8 deeds = intruder.way->footprint.at(window.gap.address);
  if ((deeds & Footprint::Stores) != 0 || ((deeds & Footprint::Loads) != 0 && window.gap.stores)) {
    facts[{node_, accountedAddressOf(layout_, window.gap.address), 0, 0, intruder.way->vector}] |=
        Account::Open | (canStrike && !window.isGuarded ? Account::Fits : 0);
  }
  if (!canStrike) return;
  for (const auto& [id, fit] : windowsOf(window, intruder))
    facts[id] |= Account::Open | (fit == Gap::Fit::Exact ? Account::Fits : 0);
}

std::vector<const WindowGroup*> Pairing::groupsTouchedBy(const Observations::Way& way) const {
  std::vector<const WindowGroup*> groups;
  for (const Footprint::Byte& byte : way.footprint.bytes()) {
    for (auto [each, end] = groupsByResource_.equal_range(byte.address); each != end; ++each)
      groups.push_back(each->second);
  }
  return groups;
}

void Pairing::add(Risk risk, Pair::Keys keys, const Intruder& intruder, const WindowGroup* windows) {
  const unsigned tries = runner_.tries(keys.exact);
  if (tries > 0 && batch_.kind != Batch::Kind::Revisit) return;
  pairs_.push_back({tries, risk, intruder.way->events.size(), runner_.random().next(), keys, intruder, windows});
}

std::vector<Pair> Pairing::pairs() {
  const Candidate& candidate = batch_.candidate;
  // Of each vector, the commonest way goes to the windows that share nothing with it.
  std::map<std::pair<Vector, bool>, const Intruder*> commonest;
  for (const Intruder& intruder : intruders_) {
    const Intruder*& best = commonest[{intruder.way->vector, intruder.isNew}];
    if (best == nullptr || intruder.way->events.size() > best->way->events.size()) best = &intruder;
  }
  const bool sleeps = std::ranges::any_of(observations_.events, &InterruptEvent::woke);
  const Risk mostRemote = candidate.salt == 0 && !candidate.addsNoise ? Risk::Remote : Risk::Delay;
  for (const Intruder& intruder : intruders_) {
    std::vector<const WindowGroup*> groups = groupsTouchedBy(*intruder.way);
    for (const WindowGroup* group : groups) account(*group, intruder);
    const bool isCommonest = commonest[{intruder.way->vector, intruder.isNew}] == &intruder;
    if (isCommonest || intruder.way == slowest_ || (!seenByParts_.empty() && isLongest(*intruder.way))) {
      groups.clear();
      for (const WindowGroup& group : groups_) groups.push_back(&group);
    }
    for (const WindowGroup* group : groups) {
      const Risk risk = riskOf(firstOf(*group), intruder);
      if (risk <= (isCommonest ? mostRemote : Risk::Delay))
        add(risk, keysOf(firstOf(*group), intruder), intruder, group);
    }
    for (const auto& [waker, way] : freeWays_) {
      if (!sleeps || intruder.isNew || waker == intruder.way->vector) continue;
      add(Risk::Conflict, {mix(node_, intruder.key, waker), mix(node_, candidate.salt, intruder.key, waker)},
          {intruder.key, intruder.way, false, waker}, nullptr);
    }
  }
  std::ranges::sort(pairs_, {}, [](const Pair& pair) {
    return std::tuple(pair.tries, pair.risk, std::bit_width(pair.commonness), pair.chance);
  });
  return std::move(pairs_);
}

}  // namespace micafuzz
