#include <algorithm>

#include "trace/accesses/wide_values.h"
#include "trace/windows/find_windows.h"

namespace micafuzz {
namespace {

class MemoryWindows {
 public:
  MemoryWindows(const Encounter& encounter, std::vector<Window>& windows)
      : at_(encounter), record_(encounter.record), windows_(windows) {}

  void find() {
    std::vector<Touch> shared;
    std::ranges::copy_if(at_.touches(), std::back_inserter(shared), [&](const Touch& touch) {
      return !at_.accessesBefore(touch.address).empty() || !at_.accessesAfter(touch.address).empty();
    });
    for (auto first = shared.begin(); first != shared.end();) {
      auto last =
          std::adjacent_find(first, shared.end(), std::not_fn(std::bind_front(&MemoryWindows::areOneObject, this)));
      const auto end = last == shared.end() ? last : last + 1;
      findIn({first, end});
      first = end;
    }
  }

 private:
  using Index = Encounter::Index;
  using Pass = Encounter::Pass;
  using Shape = Window::Shape;
  using Touch = Encounter::Touch;
  using Touches = std::span<const Touch>;

  // Where no type says, bytes belong together if they are neighbours or are reached from one pointer.
  bool areOneObject(const Touch& one, const Touch& other) const {
    if (one.address < at_.chip.sramStart) return at_.valueAt(one.first).contains(other.address);
    const VariableLayout::Byte& known = at_.layout.at(one.address);
    if (known.variable != at_.layout.at(other.address).variable) return false;
    if (known.variable.size != 0 && !known.mayBePool()) return true;
    const Extent typed = at_.pointed().objectAround(one.address);
    if (typed.size != 0) return typed.contains(other.address);
    const auto pointerOf = [&](const Touch& touch) -> std::optional<int> {
      const Instruction& access = at_.program.at(record_[touch.first].pc);
      if (!access.hasPointer()) return std::nullopt;
      return touch.address - access.address();
    };
    // In an image without symbols, neighbours that are named outright are as likely to be two variables.
    if (!pointerOf(one) || !pointerOf(other))
      return known.variable.size != 0 || (one.address > at_.chip.RAMEND && other.address == one.address + 1) ||
             at_.valueAt(one.first).contains(other.address);
    return other.address == one.address + 1 || pointerOf(one) == pointerOf(other);
  }

  void findIn(Touches object) {
    const bool usesTemp = at_.chip.isIo(object.front().address) && at_.chip.registers[object.front().address].usesTemp;
    Extent done;
    for (const Touch& touch : object) {
      if (done.contains(touch.address)) continue;
      done = sharedValueOf(touch);
      findUpdate(done);
      if (done.size == 1 || usesTemp) continue;
      findTornRead(done);
      findTornWrite(done);
    }
    if (object.front().address < at_.chip.sramStart) return;
    findScratch(object);
    if (done.contains(object.front().address)) return;
    findMembers(object, LoggedStep::Load);
    findMembers(object, LoggedStep::Store);
  }

  // Where no type says, bytes count as one number if one side moves them as one and the other moves them all. Two bytes
  // may be neighbours by chance, so they need a further sign: the other side's code, or arithmetic with a carry.
  Extent sharedValueOf(const Touch& touch) const {
    const Index intruders = touch.lastStore.value_or(touch.first);
    const Encounter::Indices earlier = at_.accessesBefore(touch.address);
    const Index victims = earlier.empty() ? at_.accessesAfter(touch.address).front() : earlier.back();
    const Extent value = at_.valueAt(intruders);
    const Extent own = at_.valueAt(victims);
    if (value.size > 1) {
      const auto movesToo = [&](u16 address) {
        const auto isSame = [&](Index each) { return value.size > 2 || record_[each].pc == record_[victims].pc; };
        return std::ranges::any_of(record_.accessesOf(at_.victim().run, address), isSame);
      };
      const bool isOne = own.size > 1 || isComputedAsOne(at_.program, record_[intruders].pc) ||
                         value == at_.layout.at(touch.address).variable ||
                         std::ranges::all_of(bytesOf(value), movesToo);
      return isOne ? value : own;
    }
    const Touches others = at_.touchesIn(own);
    const auto isSame = [&](const Touch& each) {
      return own.size > 2 || record_[each.lastStore.value_or(each.first)].pc == record_[intruders].pc;
    };
    return others.size() == own.size && std::ranges::all_of(others, isSame) ? own : value;
  }

  // The value as a pass found it or left it, on top of `rest`.
  u64 valueOf(const Pass& pass, Extent value, u8 LoggedStep::*field, u64 rest = 0) const {
    for (const Index each : pass) rest = withByte(rest, value, record_[each].address, record_[each].*field);
    return rest;
  }
  u64 valueOf(Extent value, u8 Touch::*field, u64 rest) const {
    for (const Touch& each : at_.touchesIn(value)) rest = withByte(rest, value, each.address, each.*field);
    return rest;
  }

  // The victim's first store to the byte, unless it looks again where it did before.
  Index storeAfter(u16 address, Index load) const {
    const Encounter::Indices again = at_.accessesAfter(record_[load].address);
    const auto ends = std::ranges::find_if(
        again, [&](Index each) { return !at_.is(each, LoggedStep::Load) || record_[each].pc == record_[load].pc; });
    const Index looksAgain = ends != again.end() && at_.is(*ends, LoggedStep::Load) ? *ends : kNone;
    for (const Index each : at_.accessesAfter(address)) {
      if (each >= looksAgain || at_.is(each, LoggedStep::Update)) break;
      if (at_.is(each, LoggedStep::Store)) return each;
    }
    return kNone;
  }

  // Into something that the intruder has touched.
  Index storeThrough(u16 pointer, Index load) const {
    if (pointer < at_.chip.sramStart) return kNone;
    for (const Touch& target : at_.touchesIn({pointer, kPointerReach})) {
      const Index store = storeAfter(target.address, load);
      if (store != kNone && at_.program.at(record_[store].pc).op == Op::StoreIndirect) return store;
    }
    return kNone;
  }

  // A walk along a list loads a link once to test it and again to follow it. A strike between those is no serial order.
  Index firstLookAt(Index load) const {
    const Encounter::Indices earlier = at_.accessesBefore(record_[load].address);
    auto first = std::ranges::find(earlier, load);
    const auto isAnotherLook = [&](Index each) {
      const auto isSame = [&](Index later) { return record_[later].pc == record_[each].pc; };
      return at_.is(each, LoggedStep::Load) && record_[each].sp == record_[load].sp &&
             std::none_of(first, earlier.end(), isSame);
    };
    while (first != earlier.begin() && isAnotherLook(*(first - 1))) --first;
    return *first;
  }

  // Each loads only what it has stored itself, so neither has anything to lose. A cleared mailbox looks the same.
  bool isScratchToBoth(const Touch& touch, Encounter::Indices earlier) const {
    const auto own =
        std::find_if(earlier.rbegin(), earlier.rend(), [&](Index each) { return at_.is(each, LoggedStep::Store); });
    return !touch.firstLoad && touch.loadsOwn && own != earlier.rend() &&
           record_[*own].stored == record_[earlier.back()].before && record_[*own].stored != 0;
  }

  void findUpdate(Extent value) {
    for (const Touch& touch : at_.touchesIn(value)) {
      Encounter::Indices earlier = at_.accessesBefore(touch.address);
      const Encounter::Indices later = at_.accessesAfter(touch.address);
      // After its own update, the victim may still hold the value in a register.
      const bool hasStored = earlier.size() > 1 && at_.is(earlier.back(), LoggedStep::Store) && !later.empty() &&
                             at_.is(later.front(), LoggedStep::Store) &&
                             at_.areInOneCall(earlier.back(), later.front());
      if (hasStored) earlier = earlier.first(earlier.size() - 1);
      if (!touch.changes() || earlier.empty() || !at_.is(earlier.back(), LoggedStep::Load)) continue;
      if (isScratchToBoth(touch, earlier)) continue;
      const Index load = earlier.back();
      const Index through =
          value.size == 2 && !hasStored ? storeThrough(low16(valueOf(value, &Touch::before, 0)), load) : kNone;
      const Index store = storeAfter(touch.address, load);
      if (through < store) {
        addUpdate(value, touch, firstLookAt(load), load, through);
      } else if (store != kNone) {
        Window& window = addUpdate(value, touch, load, load, store);
        window.hasStored = hasStored;
        window.lacksPast = !touch.firstLoad && touch.loadsOwn && record_[0].cycle > kShortestPast &&
                           record_[load].cycle - record_[0].cycle < kShortestPast;
      }
      if (std::min(store, through) != kNone) return;
    }
  }

  Window& addUpdate(Extent value, const Touch& touch, Index firstLoad, Index load, Index store) {
    const Extent target = value.contains(record_[store].address) ? value : at_.valueAt(store);
    const Pass loads = at_.passAround(firstLoad, value);
    const Pass stores = at_.passAround(store, target);
    Window& window =
        windows_.emplace_back(at_.window(Shape::Update, loads.front(), load, *touch.lastStore, stores.back()));
    window.place = bytesOf(window.value = value);
    window.before = valueOf(value, &Touch::before, valueOf(loads, value, &LoggedStep::before));
    window.after = valueOf(value, &Touch::after, window.before);
    window.seen = valueOf(stores, target, &LoggedStep::stored);
    const Encounter::Indices earlier = at_.accessesBefore(touch.address);
    const auto repeatsLoad = [&](Index one, Index next) {
      return record_[one].pc == record_[load].pc && record_[next].pc == record_[load].pc;
    };
    window.storeFollowsAlways = std::adjacent_find(earlier.rbegin(), earlier.rend(), repeatsLoad) == earlier.rend();
    return window;
  }

  // The intruder's access to a byte that matters, if there are such bytes on both sides of the strike.
  std::optional<Index> conflictAcross(const Pass& pass, auto conflictWith) const {
    std::optional<Index> earlier;
    std::optional<Index> later;
    for (const Index each : pass) {
      const Touch* touch = at_.touchOf(record_[each].address);
      std::optional<Index>& side = each < at_.intrusion.strike ? earlier : later;
      if (touch != nullptr) side = std::max(side, conflictWith(record_[each], *touch));
    }
    return earlier && later ? std::max(earlier, later) : std::nullopt;
  }
  static std::optional<Index> changesLoaded(const LoggedStep& /*load*/, const Touch& touch) {
    return touch.changes() ? touch.lastStore : std::nullopt;
  }
  static std::optional<Index> meetsStored(const LoggedStep& store, const Touch& touch) {
    if (touch.lastStore && touch.after != store.stored) return touch.lastStore;
    return store.stored != store.before ? touch.firstLoad : std::nullopt;
  }

  void findTornRead(Extent value) {
    const Pass pass = at_.struckPass(LoggedStep::Load, value);
    const std::optional<Index> change = conflictAcross(pass, changesLoaded);
    if (!change) return;
    Window& window = windows_.emplace_back(at_.window(Shape::TornRead, pass, *change));
    window.place = bytesOf(window.value = value);
    window.seen = valueOf(pass, value, &LoggedStep::before);
    window.before = valueOf(value, &Touch::before, window.seen);
    window.after = valueOf(value, &Touch::after, window.seen);
    window.forerunners = forerunnersSince(pass.front());
  }

  // A replay has them come just before the strike, which makes no difference unless the victim has stored since.
  std::vector<Vector> forerunnersSince(Index first) const {
    std::vector<Vector> vectors;
    bool hasStored = false;
    record_.forEachStep(first, at_.intrusion.strike, [&](Index, const LoggedStep& step, const auto& owner) {
      if (owner.run != at_.victim().run) return;
      if (step.kind == LoggedStep::Interrupt) vectors.push_back(Vector{low(step.address)});
      hasStored |= !vectors.empty() && step.isAccess() && step.kind != LoggedStep::Load && record_.mayBeShared(step);
    });
    return hasStored ? std::vector<Vector>{} : vectors;
  }

  void findTornWrite(Extent value) {
    const Pass pass = at_.struckPass(LoggedStep::Store, value);
    const std::optional<Index> meeting = conflictAcross(pass, meetsStored);
    if (!meeting) return;
    Window& window = windows_.emplace_back(at_.window(Shape::TornWrite, pass, *meeting));
    window.place = bytesOf(window.value = value);
    const Pass rest(std::ranges::lower_bound(pass, at_.intrusion.strike), pass.end());
    window.seen = valueOf(value, &Touch::before, 0);
    window.before = valueOf(pass, value, &LoggedStep::before, window.seen);
    window.after = valueOf(pass, value, &LoggedStep::stored, window.seen);
    if (!at_.is(*meeting, LoggedStep::Load)) {
      window.written = valueOf(value, &Touch::after, window.seen);
      window.seen = valueOf(rest, value, &LoggedStep::stored, *window.written);
    }
  }

  void findMembers(Touches object, LoggedStep::Kind kind) {
    const bool reads = kind == LoggedStep::Load;
    std::vector<u16> bytes;
    for (const Touch& touch : object) {
      if (touch.changes() || (!reads && touch.firstLoad)) bytes.push_back(touch.address);
    }
    if (bytes.size() < 2 || bytes.size() > kMostMemberBytes) return;
    const Pass pass = at_.struckPass(kind, bytes);
    const std::optional<Index> conflict = conflictAcross(pass, reads ? changesLoaded : meetsStored);
    if (!conflict || sharedValueOf(*at_.touchOf(record_[pass.front()].address)).contains(record_[pass.back()].address))
      return;
    Window& window =
        windows_.emplace_back(at_.window(reads ? Shape::MemberReads : Shape::MemberWrites, pass, *conflict));
    for (const Index each : pass) window.place.push_back(record_[each].address);
    window.earlyBytes = static_cast<std::size_t>(std::ranges::lower_bound(pass, at_.intrusion.strike) - pass.begin());
  }

  void findScratch(Touches object) {
    const bool reenters = at_.isReentry();
    Pass pass;
    std::vector<u16> place;
    std::vector<u16> stored;
    for (const Touch& touch : object) {
      if (touch.lastStore) stored.push_back(touch.address);
      if (!touch.changes() || (!reenters && (touch.firstLoad || !touch.loadsOwn))) continue;
      const Encounter::Indices earlier = at_.accessesBefore(touch.address);
      const Encounter::Indices later = at_.accessesAfter(touch.address);
      if (earlier.empty() || later.empty() || !at_.is(earlier.back(), LoggedStep::Store) ||
          !at_.is(later.front(), LoggedStep::Load)) {
        continue;
      }
      pass.insert(pass.end(), {earlier.back(), later.front()});
      place.push_back(touch.address);
    }
    if (place.empty()) return;
    std::ranges::sort(pass);
    const Touch& touch = *at_.touchOf(record_[pass.front()].address);
    Window& window =
        windows_.emplace_back(at_.window(reenters ? Shape::Reentry : Shape::Scratch, pass, *touch.lastStore));
    window.place = std::move(place);
    if (!reenters) window.scratch = std::move(stored);
    window.value = {touch.address, 1};
    window.before = touch.before;
    window.after = touch.after;
  }

  static constexpr Cycle kShortestPast = 2048;
  static constexpr Index kNone = ~Index{0};
  // Finding a pass takes time with the square of this.
  static constexpr std::size_t kMostMemberBytes = 256;

  const Encounter& at_;
  const AccessRecord& record_;
  std::vector<Window>& windows_;
};

}  // namespace

void findMemoryWindows(const Encounter& encounter, std::vector<Window>& windows) {
  MemoryWindows(encounter, windows).find();
}

bool mayCloseLater(const Encounter& encounter) {
  const AccessRecord& record = encounter.record;
  const bool sleeps = record.ownerOf(record.size() - 1).run == encounter.victim().run;
  return (sleeps || !record.hasEnded(encounter.victim().run)) &&
         record.size() - encounter.intrusion.resumption < AccessRecord::kReach &&
         std::ranges::any_of(encounter.touches(), [&](const Encounter::Touch& touch) {
           return touch.changes() && !encounter.accessesBefore(touch.address).empty() &&
                  encounter.accessesAfter(touch.address).empty();
         });
}

}  // namespace micafuzz
