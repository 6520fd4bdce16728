// One intrusion, as the finders of windows look at it: what the intruder touched, and the victim's steps around it.
#pragma once

#include "core-avr/image/pointed_objects.h"
#include "trace/windows/access_record.h"
#include "trace/windows/window.h"

namespace micafuzz {

std::vector<u16> bytesOf(Extent extent);

class Encounter {
 public:
  using Index = AccessRecord::Index;
  using Indices = AccessRecord::Indices;
  using Pass = std::vector<Index>;

  // What the intruder did to one byte of memory or of a device.
  struct Touch {
    u16 address;
    u8 before, after;  // the same for a register that is computed
    Index first;
    std::optional<Index> firstLoad{};  // of what it found there
    std::optional<Index> lastStore{};
    bool loadsOwn = false;  // what it had stored

    bool changes() const { return before != after; }
  };

  Encounter(const AccessRecord& record, const AccessRecord::Intrusion& intrusion, const Program& program,
            const VariableLayout& layout);

  const LoggedStep& strike() const { return record[intrusion.strike]; }
  const AccessRecord::Owner& victim() const { return victim_; }
  bool isReentry() const { return victim().context == strike().address; }
  // Or flags, of the victim.
  bool changesRegisters() const {
    const u32 checksum = record[intrusion.resumption].registers;
    return checksum != 0 && checksum != strike().registers;
  }
  // By address. Empty if the victim has done nothing yet.
  std::span<const Touch> touches() const { return touches_; }
  // Whatever the victim has done.
  std::vector<Touch> gatherTouches() const;
  std::span<const Touch> touchesIn(Extent extent) const;
  const Touch* touchOf(u16 address) const;

  // The victim's.
  Indices accessesBefore(u16 address) const { return before(record.accessesOf(victim().run, address)); }
  Indices accessesAfter(u16 address) const { return after(record.accessesOf(victim().run, address)); }
  Indices stepsBefore() const { return before(record.stepsOf(victim().run)); }
  Indices stepsAfter() const { return after(record.stepsOf(victim().run)); }
  bool is(Index index, LoggedStep::Kind kind) const { return record[index].kind == kind; }

  // No return has left the function of the first.
  bool areInOneCall(Index first, Index second) const;
  // As things were at the strike.
  const PointedObjects& pointed() const;
  std::string nameOf(u16 address) const {
    return address >= chip.sramStart && layout.at(address).mayBePool() ? pointed().nameOf(address)
                                                                       : layout.nameOf(address);
  }
  // The number that an access moves a byte of.
  Extent valueAt(Index access) const;
  // The victim's accesses to a number that belong with `access`, in order.
  Pass passAround(Index access, Extent number) const { return passAround(access, bytesOf(number), number); }
  // The pass over a number, or over members, that the strike has cut in two; else none.
  Pass struckPass(LoggedStep::Kind kind, Extent number) const { return struckPass(kind, bytesOf(number), number); }
  Pass struckPass(LoggedStep::Kind kind, std::span<const u16> bytes, Extent number = {}) const;

  Moment momentOf(Index index) const { return {record[index].cycle, record.ownCycles(index), record[index].pc}; }
  // It has no steps yet.
  Window window(Window::Shape shape, Index intruder) const;
  // `passes` is the last of the victim's accesses before the strike.
  Window window(Window::Shape shape, Index first, Index passes, Index intruder, Index last) const;
  Window window(Window::Shape shape, const Pass& pass, Index intruder) const;

  const AccessRecord& record;
  const AccessRecord::Intrusion& intrusion;
  const Program& program;
  const VariableLayout& layout;
  const ChipDescription& chip = program.chip();

 private:
  Indices before(Indices all) const { return {all.begin(), std::ranges::lower_bound(all, intrusion.strike)}; }
  Indices after(Indices all) const { return {std::ranges::upper_bound(all, intrusion.resumption), all.end()}; }
  bool startsAgain(const LoggedStep& earlier, const LoggedStep& later, Extent number) const;
  Pass passAround(Index access, std::span<const u16> bytes, Extent number) const;
  std::optional<Index> lastInterruptibleBefore(Index index) const;
  Window::Mark markOf(Index from, Index index) const;

  const AccessRecord::Owner& victim_ = record.ownerOf(intrusion.strike);
  std::vector<Touch> touches_;
  mutable std::optional<PointedObjects> pointed_;
};

}  // namespace micafuzz
