#include "core-avr/interpreter.h"

#include <bit>

#include "core-avr/alu.h"

namespace micafuzz {
namespace {

constexpr Cycle kInterruptEntryCycles = 4;

constexpr int withSign(u8 value) { return static_cast<i8>(value); }

}  // namespace

inline void Interpreter::noteAccess(u16 address, bool isStore) {
  for (StepObserver* observer : probes_.steps) observer->accessed(cpu_, address, isStore);
}

u8 Interpreter::accessExternal(u16 address, std::optional<u8> stored) {
  u8* cell = bus_.accessExternal(address);
  if (cell != nullptr) return *cell = stored.value_or(*cell);
  cpu_.stop(StopReason::OutsideMemory, address);
  return 0;
}

inline u8 Interpreter::load(u16 address) {
  noteAccess(address, false);
  if (address > RAMEND) return accessExternal(address, std::nullopt);
  if (address >= kSramStart || address < kIoStart) return cpu_.data[address];
  switch (address) {
    case SREG: return cpu_.sreg();
    case SPL: return low(cpu_.sp);
    case SPH: return high(cpu_.sp);
    default: return bus_.read(address, cpu_.now - 1);
  }
}

inline void Interpreter::store(u16 address, u8 value, bool resizesFrame) {
  noteAccess(address, true);
  if (address > RAMEND) {
    accessExternal(address, value);
  } else if (address >= kSramStart || address < kIoStart) {
    if (program_.hooksStoreTo(address) && probes_.hooks != nullptr) probes_.hooks->storing(address, value);
    cpu_.data[address] = value;
  } else if (address == SREG) {
    cpu_.justEnabled = bit(value, I) && cpu_.flags[I] == 0;
    cpu_.setSreg(value);
  } else if (address == SPL || address == SPH) {
    storeStackPointer(address, value, resizesFrame);
  } else {
    bus_.write(address, value, cpu_.now);
  }
}

void Interpreter::storeStackPointer(u16 address, u8 value, bool resizesFrame) {
  cpu_.sp = address == SPL ? word(high(cpu_.sp), value) : word(value, low(cpu_.sp));
  if (!resizesFrame) {
    cpu_.onOwnStack = cpu_.sp < program_.staticEnd();
  } else if (address == SPL && cpu_.sp + 1 < stackFloor()) {  // avr-gcc writes SPL last: only then is SP whole
    cpu_.stop(StopReason::StackOverflow, low16(cpu_.sp + 1));
  }
}

inline u16 Interpreter::indirectAddress(const Instruction& instruction) {
  const u16 before = cpu_.pair(instruction.r);
  if (instruction.step == 0) return low16(before + instruction.k);
  const u16 after = low16(before + instruction.step);
  cpu_.setPair(instruction.r, after);
  return instruction.step < 0 ? after : before;
}

u8 Interpreter::loadProgramMemory(const Instruction& instruction) {
  const bool extended = instruction.op == Op::Elpm;
  const u32 address = (extended ? u32{cpu_.data[RAMPZ]} << 16 : 0) | cpu_.pair(kRegisterZ);
  if (instruction.step != 0) {
    cpu_.setPair(kRegisterZ, low16(address + 1));
    if (extended) cpu_.data[RAMPZ] = bit(address + 1, 16);
  }
  return cpu_.isProgrammingFlash() ? bus_.loadProgramMemory(address) : program_.flash()[address];
}

inline void Interpreter::push(u8 value) {
  noteAccess(cpu_.sp, true);
  if (cpu_.sp < stackFloor()) return cpu_.stop(StopReason::StackOverflow, cpu_.sp);
  if (cpu_.sp <= RAMEND) {
    cpu_.data[cpu_.sp] = value;
  } else {
    accessExternal(cpu_.sp, value);
  }
  --cpu_.sp;
}

// Datasheet 2467, "SRAM Data Memory": an external stack takes a cycle more than its two accesses.
inline void Interpreter::pushPc() {
  cpu_.now += cpu_.sp > RAMEND;
  push(low(cpu_.pc));
  push(high(cpu_.pc));
}

inline u8 Interpreter::pop() { return load(++cpu_.sp); }

inline void Interpreter::branch(const Instruction& instruction, bool taken) {
  if (!probes_.branches.empty()) {
    BranchCount& count = probes_.branches[instruction.branchIndex];
    ++count.reached;
    count.fellThrough += !taken;
  }
  if (!taken) return;
  cpu_.pc = instruction.k;
  cpu_.now += instruction.takenCycles - instruction.cycles;
}

void Interpreter::call(u16 target) {
  pushPc();
  cpu_.pc = target;
  if (probes_.flow != nullptr) probes_.flow->called(cpu_);
}

void Interpreter::returnFromCall() {
  const u8 highByte = pop();
  cpu_.pc = word(highByte, pop());
  cpu_.now += cpu_.sp > RAMEND;
  if (probes_.flow != nullptr) probes_.flow->returned(cpu_);
}

void Interpreter::sleep() {
  if (!bus_.sleep() || cpu_.activity != Activity::Running) return;
  if (cpu_.flags[I] == 0 && !bus_.awaitsReset()) return cpu_.stop(StopReason::Halted);
  cpu_.activity = Activity::Sleeping;
  if (probes_.flow != nullptr) probes_.flow->fellAsleep(cpu_);
  if (probes_.hooks != nullptr) probes_.hooks->fellAsleep();
}

// The PC and the time are already past the instruction.
[[gnu::always_inline]] inline void Interpreter::execute(const Instruction& instruction) {
  Alu alu{cpu_.flags};
  auto& flags = cpu_.flags;
  u8& d = cpu_.data[instruction.d];
  const u8 r = instruction.immediate ? low(instruction.k) : cpu_.data[instruction.r];
  const u16 k = instruction.k;
  const u8 b = instruction.b;
  switch (instruction.op) {
    case Op::Add: d = alu.add(d, r, 0); break;
    case Op::Adc: d = alu.add(d, r, flags[C]); break;
    case Op::Sub: d = alu.subtract(d, r); break;
    case Op::Sbc: d = alu.subtractWithCarry(d, r); break;
    case Op::Cp: alu.subtract(d, r); break;
    case Op::Cpc: alu.subtractWithCarry(d, r); break;
    case Op::And: d = alu.logic(d & r); break;
    case Op::Or: d = alu.logic(d | r); break;
    case Op::Eor: d = alu.logic(d ^ r); break;
    case Op::Com: d = alu.complement(d); break;
    case Op::Neg: d = alu.subtract(0, d); break;
    case Op::Swap: d = std::rotl(d, 4); break;
    case Op::Inc: d = alu.result(low(d + 1), d == 0x7F); break;
    case Op::Dec: d = alu.result(low(d - 1), d == 0x80); break;
    case Op::Asr: d = alu.shiftRight(d, bit(d, 7)); break;
    case Op::Lsr: d = alu.shiftRight(d, false); break;
    case Op::Ror: d = alu.shiftRight(d, flags[C] != 0); break;
    case Op::Adiw: cpu_.setPair(instruction.d, alu.addToWord(cpu_.pair(instruction.d), k)); break;
    case Op::Sbiw: cpu_.setPair(instruction.d, alu.addToWord(cpu_.pair(instruction.d), -k)); break;
    case Op::Mul: cpu_.setPair(0, alu.product(d * r, false)); break;
    case Op::Muls: cpu_.setPair(0, alu.product(withSign(d) * withSign(r), false)); break;
    case Op::Mulsu: cpu_.setPair(0, alu.product(withSign(d) * r, false)); break;
    case Op::Fmul: cpu_.setPair(0, alu.product(d * r, true)); break;
    case Op::Fmuls: cpu_.setPair(0, alu.product(withSign(d) * withSign(r), true)); break;
    case Op::Fmulsu: cpu_.setPair(0, alu.product(withSign(d) * r, true)); break;

    case Op::Bset:
      flags[b] = 1;
      cpu_.justEnabled = b == I;
      break;
    case Op::Bclr: flags[b] = 0; break;
    case Op::Bst: flags[T] = bit(d, b); break;
    case Op::Bld: setBits(d, 1U << b, flags[T] != 0); break;
    // On this chip they rewrite the whole register, and so clear every flag in it that was set.
    case Op::Sbi: store(k, low(load(k) | 1 << b)); break;
    case Op::Cbi: store(k, low(load(k) & ~(1 << b))); break;

    case Op::Mov: d = r; break;
    case Op::Movw: cpu_.setPair(instruction.d, cpu_.pair(instruction.r)); break;
    case Op::Load: d = load(k); break;
    case Op::Store: store(k, d, instruction.resizesFrame); break;
    case Op::LoadIndirect: d = load(indirectAddress(instruction)); break;
    case Op::StoreIndirect: {
      const u8 value = d;  // it may be half of the pointer
      store(indirectAddress(instruction), value);
      break;
    }
    case Op::Lpm:
    case Op::Elpm: d = loadProgramMemory(instruction); break;
    case Op::Spm: bus_.storeProgramMemory(); break;
    case Op::Push: push(d); break;
    case Op::Pop: d = pop(); break;

    case Op::Jump: cpu_.pc = k; break;
    case Op::Ijmp: cpu_.pc = cpu_.pair(kRegisterZ); break;
    case Op::Call: call(k); break;
    case Op::Icall: call(cpu_.pair(kRegisterZ)); break;
    case Op::Ret: returnFromCall(); break;
    case Op::Reti:
      returnFromCall();
      flags[I] = 1;
      cpu_.justEnabled = true;
      break;
    case Op::Brbs: branch(instruction, flags[b] != 0); break;
    case Op::Brbc: branch(instruction, flags[b] == 0); break;
    case Op::Cpse: branch(instruction, d == r); break;
    case Op::Sbrc: branch(instruction, !bit(d, b)); break;
    case Op::Sbrs: branch(instruction, bit(d, b)); break;
    case Op::Sbic: branch(instruction, !bit(load(instruction.r), b)); break;
    case Op::Sbis: branch(instruction, bit(load(instruction.r), b)); break;

    case Op::Sleep: sleep(); break;
    case Op::Wdr: bus_.resetWatchdog(); break;
    case Op::Nop:
    case Op::Illegal:
    case Op::Outside: break;
  }
}

// A reset leaves lastPc at the PC, and a boot loader and its application may start each other.
bool Interpreter::isUnexpectedReset() const {
  const bool sameSection = (cpu_.lastPc >= program_.bootStart()) == (cpu_.pc >= program_.bootStart());
  return cpu_.lastPc != cpu_.pc && sameSection && !bus_.allowsJumpToReset();
}

bool Interpreter::passLandmark(Landmark landmark) {
  switch (landmark) {
    case Landmark::Reset:
      if (isUnexpectedReset()) cpu_.stop(StopReason::JumpToReset);
      break;
    case Landmark::Exit:  // destructors run next, and may change the status's registers
      cpu_.exiting = true;
      cpu_.stopDetail = cpu_.pair(24);
      break;
    case Landmark::ExitLoop: cpu_.stop(StopReason::Exited, cpu_.exiting ? cpu_.stopDetail : cpu_.pair(24)); break;
    case Landmark::Abort: cpu_.stop(StopReason::Aborted); break;
    case Landmark::Assert: cpu_.stop(StopReason::AssertionFailed); break;
    case Landmark::None: break;
  }
  return cpu_.activity != Activity::Stopped;
}

// A boot loader may start an application that is not there. The CPU then runs through erased flash, a word a cycle,
// until it is back.
void Interpreter::meetNonCode() {
  if (program_.at(cpu_.pc).op == Op::Illegal) return cpu_.stop(StopReason::IllegalInstruction);
  if (cpu_.pc != 0 || cpu_.lastPc < program_.bootStart() || program_.startAddress() == 0) {
    return cpu_.stop(StopReason::OutsideProgram);
  }
  cpu_.lastPc = cpu_.pc = program_.startAddress();
  cpu_.haltUntil(cpu_.now + cpu_.pc);
}

[[gnu::always_inline]] inline void Interpreter::advance() {
  const Instruction& instruction = program_.at(cpu_.pc);
  if (instruction.isHooked && probes_.hooks != nullptr && !probes_.hooks->reached()) return;
  cpu_.justEnabled = false;
  if (bit(cpu_.data[SPMCSR], RWWSB) && cpu_.pc < kNrwwStart) return cpu_.stop(StopReason::FlashBusy);
  if (!instruction.isExecutable()) return meetNonCode();
  if (instruction.landmark != Landmark::None && !passLandmark(instruction.landmark)) return;
  cpu_.lastPc = cpu_.pc;
  cpu_.pc = low16(cpu_.pc + instruction.words);
  cpu_.now += instruction.cycles;
  ++cpu_.instructions;
  execute(instruction);
  if (probes_.hooksEveryStep) probes_.hooks->stepped();
}

void Interpreter::step() { advance(); }

void Interpreter::run(Cycle limit) {
  do {
    advance();
  } while (undisturbedBefore(limit));
}

void Interpreter::enterInterrupt() {
  const Vector vector{low(std::countr_zero(cpu_.requests))};
  if (probes_.flow != nullptr) probes_.flow->interrupted(cpu_, vector);
  const bool inBootSection = bit(cpu_.data[MCUCR], IVSEL);
  if (!inBootSection && bit(cpu_.data[SPMCSR], RWWSB)) return cpu_.stop(StopReason::FlashBusy, vector);
  if (!program_.hasHandler(vector, inBootSection)) return cpu_.stop(StopReason::UnhandledInterrupt, vector);
  const Cycle start = cpu_.now;
  bus_.acknowledge(vector);
  pushPc();
  cpu_.flags[I] = 0;
  cpu_.pc = low16((inBootSection ? program_.bootStart() : 0) + vector * kWordsPerVector);
  cpu_.now += kInterruptEntryCycles;
  for (StepObserver* observer : probes_.steps) observer->entered(cpu_, vector, start);
  if (probes_.hooks != nullptr) probes_.hooks->entered(vector);
}

}  // namespace micafuzz
