#include "core-avr/interpreter.h"

#include <algorithm>
#include <bit>
#include <string_view>

namespace micafuzz {
namespace {

u32 checksumOfRegisters(const CpuState& cpu) {
  const std::size_t sum = std::hash<std::string_view>{}({reinterpret_cast<const char*>(cpu.data.data()), kIoStart});
  return static_cast<u32>(sum) ^ (cpu.sreg() & ~flagSet(I));
}

}  // namespace

LoggedStep Interpreter::beginLogging(const Instruction& instruction, Cycle start) const {
  LoggedStep step = stepAbout(loggedKindOf(instruction), cpu_.lastPc, start);
  if (!step.isAccess()) return step;
  step.address = instruction.hasPointer()
                     ? low16(cpu_.pair(instruction.r) + (instruction.step < 0 ? -1 : instruction.address()))
                     : loggedAddressOf(instruction);
  if (step.address <= RAMEND_) step.before = cpu_.data[step.address];
  if (step.kind == LoggedStep::Store) step.stored = cpu_.data[instruction.d];
  return step;
}

void Interpreter::endLogging(const Instruction& instruction, LoggedStep step) {
  if (step.address > RAMEND_) step.before = externalBefore_;
  if (step.kind == LoggedStep::Return) {
    step.pc = cpu_.pc;
    step.sp = cpu_.sp;
    step.stored = cpu_.data[kResultRegister];
  }
  if (instruction.op == Op::Reti) step.registers = checksumOfRegisters(cpu_);
  probes_.log->add(step);
}

[[gnu::noinline]] void Interpreter::logInterrupt(Vector vector) {
  LoggedStep step = stepAbout(LoggedStep::Interrupt, cpu_.pc, cpu_.now);
  step.address = vector;
  step.registers = checksumOfRegisters(cpu_);
  probes_.log->add(step);
  const u16 sp = low16(cpu_.sp - pcBytes_);
  if (sp + 1 < probes_.threadFloor) probes_.stacks->overran(cpu_.now, cpu_.pc, sp);
}

void Interpreter::guardStack(int sp) {
  if (sp + 1 >= probes_.threadFloor) return;
  probes_.stacks->overran(cpu_.now - cpu_.cycles(program_.at(cpu_.lastPc).cycles), cpu_.lastPc, low16(sp));
}

u8 Interpreter::accessExternal(u16 address, std::optional<u8> stored) {
  u8* cell = bus_.accessExternal(address);
  if (cell != nullptr) return *cell = stored.value_or(externalBefore_ = *cell);
  cpu_.stop(StopReason::OutsideMemory, address);
  return 0;
}

u8 Interpreter::load(u16 address) {
  noteAccess(address, false);
  if (address > RAMEND_) return accessExternal(address, std::nullopt);
  if (address >= sramStart_ || address < kIoStart) return cpu_.data[address];
  switch (address) {
    case SREG: return cpu_.sreg();
    case SPL: return low(cpu_.sp);
    case SPH: return high(cpu_.sp);
    default: return bus_.read(address, cpu_.now - 1);
  }
}

void Interpreter::store(u16 address, u8 value, bool resizesFrame) {
  noteAccess(address, true);
  if (address > RAMEND_) {
    accessExternal(address, value);
  } else if (address >= sramStart_ || address < kIoStart) {
    if (program_.hooksStoreTo(address) && probes_.hooks != nullptr) probes_.hooks->storing(address, value);
    cpu_.data[address] = value;
  } else if (address == SREG) {
    cpu_.justEnabled = bit(value, I) && cpu_.flags[I] == 0;
    cpu_.setSreg(value);
  } else if (address == SPL || address == SPH) {
    storeStackPointer(address, value, resizesFrame);
  } else if (const RegisterInfo& info = chip_.registers[address];
             !info.isLatch || value != cpu_.data[address] || (value & info.strobes) != 0) {
    bus_.write(address, value, cpu_.now);
  }
}

void Interpreter::storeStackPointer(u16 address, u8 value, bool resizesFrame) {
  cpu_.sp = address == SPL ? word(high(cpu_.sp), value) : word(value, low(cpu_.sp));
  if (!resizesFrame) {
    cpu_.onOwnStack = cpu_.sp < program_.staticEnd();
    if (probes_.stacks != nullptr) probes_.stacks->switched();
  } else if (address == SPL) {  // avr-gcc writes SPL last: only then is SP whole
    guardStack(cpu_.sp);
    if (cpu_.sp + 1 < stackFloor()) cpu_.stop(StopReason::StackOverflow, low16(cpu_.sp + 1));
  }
}

void Interpreter::push(u8 value) {
  noteAccess(cpu_.sp, true);
  guardStack(cpu_.sp - 1);
  if (cpu_.sp < stackFloor()) return cpu_.stop(StopReason::StackOverflow, cpu_.sp);
  if (cpu_.sp <= RAMEND_) {
    cpu_.data[cpu_.sp] = value;
  } else {
    accessExternal(cpu_.sp, value);
  }
  --cpu_.sp;
}

inline void Interpreter::pushPc() {
  if (hasPlainStack(pcBytes_) && probes_.steps.empty()) return pushPlainPc(cpu_.pc);
  pushPcByBytes();
}

// "SRAM Data Memory": an external stack takes a cycle more between each two accesses.
[[gnu::noinline]] void Interpreter::pushPcByBytes() {
  if (cpu_.sp > RAMEND_) cpu_.now += cpu_.cycles(pcBytes_ - 1);
  for (unsigned i = 0; i < pcBytes_; ++i) push(low(cpu_.pc >> 8 * i));
}

inline u8 Interpreter::pop() { return load(++cpu_.sp); }

void Interpreter::call(CodeAddress target) {
  pushPc();
  cpu_.pc = target;
}

void Interpreter::returnFromCall() {
  u32 address = 0;
  for (unsigned i = 0; i < pcBytes_; ++i) address = address << 8 | pop();
  cpu_.pc = chip_.wrapped(address);
  if (cpu_.sp > RAMEND_) cpu_.now += cpu_.cycles(pcBytes_ - 1);
}

[[gnu::noinline]] void Interpreter::logSleep() {
  probes_.log->add(stepAbout(LoggedStep::Sleep, cpu_.lastPc, cpu_.now - cpu_.cycles(1)));
}

void Interpreter::sleep() {
  if (probes_.log != nullptr) logSleep();
  if (!bus_.sleep() || cpu_.activity != Activity::Running) return;
  if (cpu_.flags[I] == 0 && !bus_.awaitsReset()) return cpu_.stop(StopReason::Halted);
  cpu_.activity = Activity::Sleeping;
  if (probes_.flow != nullptr) probes_.flow->fellAsleep(cpu_);
  if (probes_.hooks != nullptr) probes_.hooks->fellAsleep();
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
  cpu_.haltUntil(cpu_.now + cpu_.cycles(cpu_.pc));
}

void Interpreter::advance(Cycle limit) {
  const Instruction& instruction = program_.at(cpu_.pc);
  if (instruction.isHooked && probes_.gate != nullptr) probes_.gate->reached();
  if (instruction.isHooked && probes_.hooks != nullptr && !probes_.hooks->reached()) return;
  cpu_.justEnabled = false;
  if (cpu_.RWWSB && cpu_.pc < chip_.nrwwStart()) return cpu_.stop(StopReason::FlashBusy);
  if (!instruction.isExecutable()) return meetNonCode();
  if (instruction.landmark != Landmark::None && !passLandmark(instruction.landmark)) return;
  const bool isAlone = cpu_.interruptDue() || cpu_.isProgrammingFlash || probes_.hooksEveryStep;
  const Cycle until = isAlone ? 0 : std::min(limit, cpu_.deadline);
  probes_.steps.empty() && cpu_.clockShift == 0 && probes_.log == nullptr ? execute(until) : executeObserved(until);
  if (probes_.hooksEveryStep) probes_.hooks->stepped();
}

[[gnu::flatten]] void Interpreter::stepOverSleep() {
  cpu_.justEnabled = false;
  cpu_.lastPc = cpu_.pc;
  cpu_.pc = chip_.wrapped(cpu_.pc + 1);
  cpu_.now += cpu_.cycles(program_.code()[cpu_.lastPc].cycles);
  ++cpu_.instructions;
  sleep();
}

void Interpreter::run(Cycle limit) {
  do {
    advance(limit);
  } while (undisturbedBefore(limit));
}

[[gnu::flatten]] void Interpreter::enterInterrupt() {
  const Vector vector{low(std::countr_zero(cpu_.requests))};
  if (probes_.flow != nullptr) probes_.flow->interrupted(cpu_, vector);
  const bool inBootSection = cpu_.IVSEL;
  if (!inBootSection && cpu_.RWWSB) return cpu_.stop(StopReason::FlashBusy, vector);
  if (!program_.hasHandler(vector, inBootSection)) return cpu_.stop(StopReason::UnhandledInterrupt, vector);
  const Cycle start = cpu_.now;
  if (probes_.log != nullptr) logInterrupt(vector);
  bus_.acknowledge(vector);
  pushPc();
  cpu_.flags[I] = 0;
  cpu_.pc = (inBootSection ? program_.bootStart() : 0) + vector * wordsPerVector_;
  cpu_.now += cpu_.cycles(entryCycles());
  for (StepObserver* observer : probes_.steps) observer->entered(cpu_, vector, start);
  if (probes_.hooks != nullptr) probes_.hooks->entered(vector);
}

}  // namespace micafuzz
