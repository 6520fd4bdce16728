// What each instruction does. Anything beyond the registers and plain SRAM goes through interpreter.cpp.
#include <algorithm>

#include "core-avr/alu.h"
#include "core-avr/interpreter.h"

namespace micafuzz {

// A run of instructions that only observers see. Without those it has the PC and the time to itself, so that the
// compiler can keep them in registers. It ends at the first instruction that has to do with anything outside the CPU.
template <bool kIsObserved>
class Interpreter::Stretch {
 public:
  Stretch(Interpreter& interpreter, Cycle until)
      : interpreter_(interpreter),
        cpu_(interpreter.cpu_),
        branches_(interpreter.probes_.branches.empty() ? nullptr : interpreter.probes_.branches.data()),
        lastWord_(interpreter.chip_.flashWords() - 1),
        until_(until),
        now_(cpu_.now),
        instructions_(cpu_.instructions),
        pc_(cpu_.pc),
        lastPc_(cpu_.lastPc) {}

  void run() {
    const std::span<const Instruction> code = interpreter_.program_.code();
    const Instruction* instruction = &code[pc_];
    do {
      [[maybe_unused]] const Cycle start = now_;
      lastPc_ = pc_;
      pc_ = (pc_ + instruction->words) & lastWord_;
      spend(instruction->cycles);
      ++instructions_;
      kIsObserved&& isLogged(*instruction) ? executeLogged(*instruction, start) : execute(*instruction);
      if constexpr (kIsObserved) {
        for (StepObserver* observer : interpreter_.probes_.steps) observer->executed(cpu_, start);
      }
    } while (now_ < until_ && pc_ < code.size() && (instruction = &code[pc_])->isOrdinary());
    publish();
  }

 private:
  template <class T>
  using Own = std::conditional_t<kIsObserved, T&, T>;

  void spend(unsigned cycles) { now_ += kIsObserved ? cpu_.cycles(cycles) : cycles; }

  void publish() {
    cpu_.pc = pc_;
    cpu_.lastPc = lastPc_;
    cpu_.now = now_;
    cpu_.instructions = instructions_;
  }

  void endWith(auto work) {
    publish();
    work();
    pc_ = cpu_.pc;
    now_ = cpu_.now;
    until_ = 0;
  }

  bool isPlain(unsigned first, unsigned last) const {
    return first >= interpreter_.sramStart_ && last <= interpreter_.RAMEND_;
  }

  u8& plainByte(u16 address, [[maybe_unused]] bool isStore) {
    if constexpr (kIsObserved) interpreter_.noteAccess(address, isStore);
    return cpu_.data[address];
  }

  u8 load(u16 address) {
    if (isPlain(address, address)) return plainByte(address, false);
    u8 value = 0;
    endWith([&] { value = interpreter_.load(address); });
    return value;
  }

  void store(u16 address, u8 value, bool resizesFrame = false) {
    if (!isPlain(address, address) || interpreter_.program_.hooksStores()) {
      return endWith([&] { interpreter_.store(address, value, resizesFrame); });
    }
    plainByte(address, true) = value;
  }

  void push(u8 value) {
    if (!interpreter_.hasPlainStack(1)) return endWith([&] { interpreter_.push(value); });
    plainByte(cpu_.sp, true) = value;
    --cpu_.sp;
  }

  void call(CodeAddress target) {
    if (!interpreter_.hasPlainStack(interpreter_.pcBytes_) || kIsObserved)
      return endWith([&] { interpreter_.call(target); });
    interpreter_.pushPlainPc(pc_);
    pc_ = target;
  }

  void returnFromCall() {
    if (!isPlain(cpu_.sp, cpu_.sp + interpreter_.pcBytes_) || kIsObserved) {
      return endWith([&] { interpreter_.returnFromCall(); });
    }
    pc_ = cpu_.returnAddressAbove(cpu_.sp, interpreter_.chip_);
    cpu_.sp = low16(cpu_.sp + interpreter_.pcBytes_);
  }

  CodeAddress indirectTarget(const Instruction& instruction) const {
    return ((instruction.usesEIND ? u32{cpu_.data[interpreter_.chip_.EIND]} << 16 : 0) | cpu_.pair(kRegisterZ)) &
           lastWord_;
  }

  void enableInterrupts() {
    cpu_.flags[I] = 1;
    cpu_.justEnabled = true;
    until_ = 0;
  }

  u16 indirectAddress(const Instruction& instruction) {
    const u16 before = cpu_.pair(instruction.r);
    if (instruction.step == 0) return low16(before + instruction.k);
    const u16 after = low16(before + instruction.step);
    cpu_.setPair(instruction.r, after);
    return instruction.step < 0 ? after : before;
  }

  u8 loadProgramMemory(const Instruction& instruction) {
    const bool extended = instruction.op == Op::Elpm;
    const ChipDescription& chip = interpreter_.chip_;
    u32 address = (extended ? u32{cpu_.data[chip.RAMPZ]} << 16 : 0) | cpu_.pair(kRegisterZ);
    if (instruction.step != 0) {
      cpu_.setPair(kRegisterZ, low16(address + 1));
      if (extended) cpu_.data[chip.RAMPZ] = low((address + 1) >> 16) & chip.registers[chip.RAMPZ].writable;
    }
    address &= chip.flashBytes - 1;
    u8 value = interpreter_.program_.flash()[address];
    if (cpu_.isProgrammingFlash) endWith([&] { value = interpreter_.bus_.loadProgramMemory(address); });
    return value;
  }

  void branch(const Instruction& instruction, bool taken) {
    if (branches_ != nullptr) {
      ++branches_[instruction.branchIndex].reached;
      branches_[instruction.branchIndex].fellThrough += !taken;
    }
    if (!taken) return;
    pc_ = instruction.k;
    spend(instruction.takenCycles - unsigned{instruction.cycles});
  }

  bool isLogged(const Instruction& instruction) const {
    return interpreter_.log() != nullptr && loggedKindOf(instruction) != LoggedStep::NotLogged;
  }

  void executeLogged(const Instruction& instruction, Cycle start) {
    const LoggedStep step = interpreter_.beginLogging(instruction, start);
    execute(instruction);
    interpreter_.endLogging(instruction, step);
    until_ = std::min(until_, cpu_.deadline);
  }

  void execute(const Instruction& instruction);

  Interpreter& interpreter_;
  CpuState& cpu_;
  BranchCount* branches_;
  CodeAddress lastWord_;
  Cycle until_;
  Own<Cycle> now_;
  Own<u64> instructions_;
  Own<CodeAddress> pc_;
  Own<CodeAddress> lastPc_;
};

// The PC and the time are already past the instruction.
template <bool kIsObserved>
inline void Interpreter::Stretch<kIsObserved>::execute(const Instruction& instruction) {
  if (instruction.onlyComputes()) return compute(instruction, cpu_.data.data(), cpu_.flags);
  auto& flags = cpu_.flags;
  u8& d = cpu_.data[instruction.d];
  const u32& k = instruction.k;
  const u8& b = instruction.b;
  switch (instruction.op) {
    case Op::Bset: b == I ? enableInterrupts() : static_cast<void>(flags[b] = 1); break;
    case Op::Bclr: flags[b] = 0; break;
    case Op::Sbi: store(low16(k), low((load(low16(k)) & instruction.r) | 1 << b)); break;
    case Op::Cbi: store(low16(k), low(load(low16(k)) & instruction.r & ~(1 << b))); break;

    case Op::Load: d = load(low16(k)); break;
    case Op::Store: store(low16(k), d, instruction.resizesFrame); break;
    case Op::LoadIndirect: d = load(indirectAddress(instruction)); break;
    case Op::StoreIndirect: {
      const u8 value = d;  // it may be half of the pointer
      store(indirectAddress(instruction), value);
      break;
    }
    case Op::Lpm:
    case Op::Elpm: d = loadProgramMemory(instruction); break;
    case Op::Spm: endWith([&] { interpreter_.bus_.storeProgramMemory(); }); break;
    case Op::Push: push(d); break;
    case Op::Pop: d = load(++cpu_.sp); break;

    case Op::Jump: pc_ = k; break;
    case Op::Ijmp: pc_ = indirectTarget(instruction); break;
    case Op::Call: call(k); break;
    case Op::Icall: call(indirectTarget(instruction)); break;
    case Op::Ret: returnFromCall(); break;
    case Op::Reti:
      returnFromCall();
      enableInterrupts();
      break;
    case Op::Brbs: branch(instruction, flags[b] != 0); break;
    case Op::Brbc: branch(instruction, flags[b] == 0); break;
    case Op::Cpse: branch(instruction, d == cpu_.data[instruction.r]); break;
    case Op::Sbrc: branch(instruction, !bit(d, b)); break;
    case Op::Sbrs: branch(instruction, bit(d, b)); break;
    case Op::Sbic: branch(instruction, !bit(load(instruction.r), b)); break;
    case Op::Sbis: branch(instruction, bit(load(instruction.r), b)); break;

    case Op::Sleep: endWith([&] { interpreter_.sleep(); }); break;
    case Op::Wdr: endWith([&] { interpreter_.bus_.resetWatchdog(); }); break;
    case Op::Nop: break;
    default: __builtin_unreachable();
  }
}

[[gnu::flatten, gnu::noinline]] void Interpreter::execute(Cycle until) { Stretch<false>(*this, until).run(); }
[[gnu::flatten, gnu::noinline]] void Interpreter::executeObserved(Cycle until) { Stretch<true>(*this, until).run(); }

}  // namespace micafuzz
