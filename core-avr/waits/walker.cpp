// The way through the code: control flow, memory and devices.
#include "core-avr/waits/walker.h"

#include <algorithm>

namespace micafuzz {

Walker::Walker(const CpuState& cpu, const Program& program, const Bus& bus, u16 stackFloor, Cycle end, Round& round)
    : cpu_(cpu),
      program_(program),
      chip_(program.chip()),
      bus_(bus),
      stackFloor_(stackFloor),
      end_(end),
      round_(round),
      now_(cpu.now),
      pc_(cpu.pc),
      sp_(cpu.sp),
      flags_(cpu.flags) {
  std::copy_n(cpu.data.begin(), registers_.size(), registers_.begin());
}

void Walker::step() {
  const Instruction& instruction = program_.at(pc_);
  ++steps_;
  if (!instruction.isOrdinary() || now_ >= end_ || round_.lanes.isFull()) {
    hasFailed_ = true;
    return;
  }
  pc_ = chip_.wrapped(pc_ + instruction.words);
  now_ += cpu_.cycles(instruction.cycles);
  instruction.onlyComputes() ? compute(instruction) : execute(instruction);
  round_.hasInterruptsOn |= flags_[I] != 0;
}

void Walker::execute(const Instruction& instruction) {
  const u8 mask = low(1U << instruction.b);
  const auto highBitsIn = [&](u16 address) { return u32{decide(load(address))} << 16; };
  const auto indirectTarget = [&] {
    return chip_.wrapped((instruction.usesEIND ? highBitsIn(chip_.EIND) : 0) | pointer(kRegisterZ));
  };
  switch (instruction.op) {
    case Op::Bset:
    case Op::Bclr: return set(kFlagBits + instruction.b, {instruction.op == Op::Bset});
    case Op::Load: return set(instruction.d, load(instruction.address()));
    case Op::Store: return store(instruction.address(), get(instruction.d), instruction.resizesFrame);
    case Op::LoadIndirect: return set(instruction.d, load(indirectAddress(instruction)));
    case Op::StoreIndirect: {
      const Value value = get(instruction.d);  // it may be half of the pointer
      return store(indirectAddress(instruction), value, false);
    }
    case Op::Lpm: return set(instruction.d, {program_.flash()[indirectAddress(instruction) & (chip_.flashBytes - 1)]});
    case Op::Sbi:
    case Op::Cbi: {
      const u8 kept = decide(load(instruction.address())) & instruction.r;
      return store(instruction.address(), {low(instruction.op == Op::Sbi ? kept | mask : kept & ~mask)}, false);
    }
    case Op::Push: return push(get(instruction.d));
    case Op::Pop: return set(instruction.d, pop());
    case Op::Jump: pc_ = instruction.k; return;
    case Op::Ijmp: pc_ = indirectTarget(); return;
    case Op::Call: return call(instruction.k);
    case Op::Icall: return call(indirectTarget());
    case Op::Ret: {
      u32 address = 0;
      for (unsigned i = 0; i < chip_.returnAddressBytes(); ++i) address = address << 8 | decide(pop());
      pc_ = chip_.wrapped(address);
      return;
    }
    case Op::Brbs: return branch(instruction, flagIsSet(instruction.b));
    case Op::Brbc: return branch(instruction, !flagIsSet(instruction.b));
    case Op::Cpse: return branch(instruction, areEqual(instruction.d, instruction.r));
    case Op::Sbrc: return branch(instruction, decide(get(instruction.d), mask) == 0);
    case Op::Sbrs: return branch(instruction, decide(get(instruction.d), mask) != 0);
    case Op::Sbic: return branch(instruction, decide(load(instruction.r), mask) == 0);
    case Op::Sbis: return branch(instruction, decide(load(instruction.r), mask) != 0);
    case Op::Wdr:  // only the last counts, and that is run before the watchdog's deadline
    case Op::Nop: return;
    default: hasFailed_ = true;
  }
}

void Walker::branch(const Instruction& instruction, bool taken) {
  round_.branches.push_back({instruction.branchIndex, !taken});
  if (!taken) return;
  pc_ = instruction.k;
  now_ += cpu_.cycles(instruction.takenCycles - unsigned{instruction.cycles});
}

void Walker::call(CodeAddress target) {
  for (unsigned i = 0; i < chip_.returnAddressBytes(); ++i) push({low(pc_ >> 8 * i)});
  pc_ = target;
}

void Walker::push(Value value) {
  hasFailed_ |= sp_ < stackFloor_ || sp_ > chip_.RAMEND;
  if (hasFailed_) return;
  Cell& cell = cellAt(sp_--);
  cell.now = value;
  cell.isWritten = true;
  round_.lowestSp = std::min(round_.lowestSp, sp_);
}

Walker::Value Walker::pop() { return load(++sp_); }

u16 Walker::pointer(unsigned first) { return word(decide(get(first + 1)), decide(get(first))); }

u16 Walker::indirectAddress(const Instruction& instruction) {
  const u16 before = pointer(instruction.r);
  if (instruction.step == 0) return low16(before + instruction.k);
  const u16 after = low16(before + instruction.step);
  set(instruction.r, {low(after)});
  set(instruction.r + 1U, {high(after)});
  return instruction.step < 0 ? after : before;
}

Walker::Cell& Walker::cellAt(u16 address) {
  if (const auto cell = std::ranges::find(cells_, address, &Cell::address); cell != cells_.end()) return *cell;
  hasFailed_ |= cells_.size() == cells_.capacity();
  if (cells_.size() < cells_.capacity()) cells_.push_back({address, {cpu_.data[address]}, cpu_.data[address]});
  return cells_.back();
}

Walker::Value Walker::load(u16 address) {
  if (address == SREG) return saveFlags();
  if (address == SPL || address == SPH) return {address == SPL ? low(sp_) : high(sp_)};
  hasFailed_ |= address < kIoStart || address > chip_.RAMEND;
  if (hasFailed_) return {};
  if (address < chip_.sramStart && chip_.registers[address].reading == Reading::Computed) return readDevice(address);
  Cell& cell = cellAt(address);
  cell.isInput |= !cell.isWritten;
  return cell.now;
}

Walker::Value Walker::readDevice(u16 address) {
  std::vector<LanePlan::Read>& reads = round_.reads;
  const RegisterInfo& info = chip_.registers[address];
  // The high byte of a count comes from TEMP, where the last read of the low byte has put it.
  if (info.usesTemp && address == info.highByte) {
    hasFailed_ |= reads.empty() || reads.back().address != info.lowByte;
    if (hasFailed_) return {};
    const LanePlan::Read& read = reads.back();
    return {high(read.value),
            read.lowByte == LanePlan::kZeros ? Origin{} : Origin{Origin::Lanes, low16(read.lowByte + 1)}};
  }
  const Outlook outlook = bus_.foresee(address);
  const Cycle time = now_ - 1;
  hasFailed_ |= time >= outlook.until;
  const Slot slot = outlook.counts() ? round_.lanes.counter() : LanePlan::kZeros;
  reads.push_back({address, time, outlook, outlook.valueAt(time), slot});
  return {low(reads.back().value), {outlook.counts() ? Origin::Lanes : Origin::Steady, slot}};
}

void Walker::store(u16 address, Value value, bool resizesFrame) {
  if (address == SREG) return restoreFlags(value);
  if (address == SPL || address == SPH) {
    sp_ = address == SPL ? word(high(sp_), decide(value)) : word(decide(value), low(sp_));
    if (address == SPL) round_.lowestSp = std::min(round_.lowestSp, sp_);
    hasFailed_ |= !resizesFrame;
    return;
  }
  usesLeftover_ |= value.origin.kind == Origin::Leftover;  // it would be wrong in the log
  hasFailed_ |= address < kIoStart || address > chip_.RAMEND || usesLeftover_;
  if (hasFailed_) return;
  if (address < chip_.sramStart) {
    const RegisterInfo& info = chip_.registers[address];
    hasFailed_ |= !info.isLatch || decide(value) != decide(load(address)) || (value.value & info.strobes) != 0;
    return;
  }
  hasFailed_ |= program_.hooksStoreTo(address);
  Cell& cell = cellAt(address);
  cell.now = value;
  cell.isWritten = true;
}

}  // namespace micafuzz
