#include "core-avr/translator/emitter.h"

namespace micafuzz {

Emitter::Emitter(std::span<u8> memory, std::span<HostCode> entries, Instrumentation instrumentation,
                 const Bytes& inHost)
    : CodeGenerator(memory.size(), memory.data()),
      entries_(entries),
      countsBranches_(instrumentation.countsBranches),
      logs_(instrumentation.logs) {
  const std::array<Xbyak::Reg8, kHostRegisters> hosts{r8b, r9b, r10b, r11b, r12b, r13b, r14b, r15b, sil, dil};
  for (std::size_t i = 0; i < inHost.size(); ++i) hostRegisters_.emplace(inHost[i], hosts[i]);
  static_assert(offsetof(CpuState, data) == 0);
  for (unsigned number = 0; number < 32; ++number) registerSlots_.push_back(byte[rbx + number]);
  setDefaultJmpNEAR(true);
}

void Emitter::emitRegion(const Program& program, std::span<const Block> blocks) {
  program_ = &program;
  for (const Block& block : blocks) blockLabels_[block.steps.front().pc];
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    const bool isFallenInto = nextBlock_ && successorOf(blocks[i - 1]) == nextBlock_;
    nextBlock_ =
        i + 1 < blocks.size() && !blocks[i].wait ? std::optional(blocks[i + 1].steps.front().pc) : std::nullopt;
    emitBlock(blocks[i], isFallenInto);
  }
  emitStubs();
  blockLabels_.clear();
}

Xbyak::Label& Emitter::exitTo(CodeAddress pc, ExitReason reason) {
  ExitStub& stub = exitStubs_.emplace_back();
  stub.pc = pc;
  stub.unpaid = unpaid_;
  stub.reason = reason;
  return stub.label;
}

void Emitter::emitStubs() {
  unpaid_ = 0;
  for (auto& [pc, label] : lookUpLabels_) {
    L(label);
    mov(rax, reinterpret_cast<std::uintptr_t>(&entries_[pc]));
    mov(rax, ptr[rax]);
    test(rax, rax);
    jz(exitTo(pc, ExitReason::NotTranslated));
    jmp(rax);
  }
  for (ExitStub& stub : exitStubs_) {
    L(stub.label);
    if (stub.unpaid != 0) add(rbp, static_cast<u32>(-stub.unpaid));
    mov(ecx, stub.pc);
    jmp(exits_[static_cast<std::size_t>(stub.reason)]);
  }
  lookUpLabels_.clear();
  exitStubs_.clear();
}

// Settles the budget up to and including `cost`. LEA leaves the host's flags alone.
void Emitter::pay(int cost) {
  if (unpaid_ + cost != 0) lea(rbp, ptr[rbp + static_cast<std::size_t>(-static_cast<i64>(unpaid_ + cost))]);
  unpaid_ = 0;
}

// Calls `jump` with the shortest way to `pc`: a label or an address.
void Emitter::withLink(CodeAddress pc, auto jump) {
  if (wayBack_ != nullptr) return jump(*wayBack_);
  if (const auto inRegion = blockLabels_.find(pc); inRegion != blockLabels_.end()) return jump(inRegion->second);
  if (entries_[pc] != nullptr) return jump(static_cast<const void*>(entries_[pc]));
  if (isTranslatable(*program_, pc)) return jump(lookUpLabels_[pc]);
  const bool sleeps = program_->at(pc).op == Op::Sleep && program_->at(pc).isOrdinary();
  jump(exitTo(pc, sleeps ? ExitReason::Sleeps : ExitReason::NeedsInterpreter));
}

void Emitter::jumpIf(Condition condition, const auto& target) {
  switch (condition) {
    case Condition::Carry: return jc(target);
    case Condition::NoCarry: return jnc(target);
    case Condition::Zero: return jz(target);
    case Condition::NotZero: return jnz(target);
    case Condition::Sign: return js(target);
    case Condition::NoSign: return jns(target);
    case Condition::Overflow: return jo(target);
    case Condition::NoOverflow: return jno(target);
    case Condition::Less: return jl(target);
    case Condition::NotLess: return jge(target);
  }
}

void Emitter::emitBlock(const Block& block, bool isFallenInto) {
  const CodeAddress start = block.steps.front().pc;
  if (!isFallenInto) align(16);
  entries_[start] = getCurr();
  L(blockLabels_[start]);
  unpaid_ = 0;
  if (block.hasTrap) emitTrap(start);
  // At least one cycle must remain: the interpreter always runs the last instruction before a deadline.
  cmp(rbp, static_cast<u32>(Budget::cost(block.worstCycles + 1, 0)));
  jl(exitTo(start, ExitReason::OutOfTime));
  Xbyak::Label wayBack;
  for (const Block::Step& step : block.steps) {
    pc_ = step.pc;
    if (block.wait && &step == &block.steps.back()) wayBack_ = &wayBack;
    logs_&& isLogged(step.instruction) ? emitLoggedStep(step) : emitStep(step);
    unpaid_ += Budget::cost(step.instruction.cycles, 1);
  }
  wayBack_ = nullptr;
  if (block.fallsInto) {
    pay(0);
    goTo(*block.fallsInto);
  }
  if (block.wait) {
    L(wayBack);
    emitWait(block);
  }
}

void Emitter::emitStep(const Block::Step& step) {
  const Instruction& instruction = step.instruction;
  // clang-format off
  switch (instruction.op) {
    case Op::Add: case Op::Adc: case Op::Sub: case Op::Sbc: case Op::Cp: case Op::Cpc:
    case Op::And: case Op::Or: case Op::Eor: return emitBinary(step);
    case Op::Com: case Op::Neg: case Op::Swap: case Op::Inc: case Op::Dec: return emitUnary(step);
    case Op::Asr: case Op::Lsr: case Op::Ror: return emitShift(step);
    case Op::Adiw: case Op::Sbiw: return emitWordArithmetic(step);
    case Op::Mul: case Op::Muls: case Op::Mulsu:
    case Op::Fmul: case Op::Fmuls: case Op::Fmulsu: return emitMultiply(step);
    case Op::Bset: case Op::Bclr: case Op::Bst: case Op::Bld: return emitBitOperation(step);
    case Op::Mov: case Op::Movw: return emitMove(instruction);
    case Op::Load: return emitLoad(instruction);
    case Op::Store: return emitStore(instruction);
    case Op::LoadIndirect: case Op::StoreIndirect: return emitIndirectAccess(instruction);
    case Op::Lpm: case Op::Elpm: return emitProgramLoad(instruction);
    case Op::Push: case Op::Pop: return emitStackAccess(step);
    case Op::Sbi: case Op::Cbi: return emitRegisterBit(instruction);
    case Op::Call: pushReturnAddress(instruction); [[fallthrough]];
    case Op::Jump: return emitJump(instruction.k, instruction.cycles);
    case Op::Ijmp: case Op::Icall: case Op::Ret: case Op::Reti: return emitIndirectJump(instruction);
    case Op::Brbs: case Op::Brbc: case Op::Cpse: case Op::Sbrc: case Op::Sbrs:
    case Op::Sbic: case Op::Sbis: return emitBranch(step);
    case Op::Nop: return;
    case Op::Spm: case Op::Sleep: case Op::Wdr:
    case Op::Illegal: case Op::Outside: throw std::logic_error("the instruction is not translatable");
  }
  // clang-format on
}

// At the end of a block.
void Emitter::goTo(CodeAddress target) {
  if (target != nextBlock_) withLink(target, [&](const auto& link) { jmp(link); });
}

void Emitter::emitJump(CodeAddress target, unsigned cycles) {
  pay(Budget::cost(cycles, 1));
  goTo(target);
}

void Emitter::emitIndirectJump(const Instruction& instruction) {
  const bool returns = instruction.op == Op::Ret || instruction.op == Op::Reti;
  const unsigned pcBytes = chip().returnAddressBytes();
  if (instruction.op == Op::Reti) requireNoRequest();
  Xbyak::Label& interpreter = toInterpreter();
  if (returns) {
    cmp(edx, chip().RAMEND - pcBytes);
    ja(interpreter);
    if (pcBytes == 2) {
      movzx(eax, word[rbx + rdx + 1]);
      rol(ax, 8);
    } else {
      mov(eax, dword[rbx + rdx]);
      bswap(eax);
      and_(eax, 0xFFFFFF);
    }
  } else {
    readExtendedZ(instruction.usesEIND ? chip().EIND : 0);
  }
  cmp(eax, program_->words());
  jae(interpreter);
  if (logs_) fillLogEntry(instruction);
  mov(rcx, reinterpret_cast<std::uintptr_t>(entries_.data()));
  mov(rax, ptr[rcx + rax * 8]);
  test(rax, rax);
  jz(interpreter);
  if (returns) add(edx, pcBytes);
  if (instruction.op == Op::Reti) mov(flag(I), 1);
  if (instruction.op == Op::Icall) pushReturnAddress(instruction);
  if (logs_) addLogEntry();
  pay(Budget::cost(instruction.cycles, 1));
  jmp(rax);
}

void Emitter::emitBranch(const Block::Step& step) {
  const Instruction& instruction = step.instruction;
  countUp(instruction, offsetof(BranchCount, reached));
  const Condition taken = emitTest(step);
  const int takenCost = Budget::cost(instruction.takenCycles, 1);
  pay(takenCost);
  withLink(instruction.k, [&](const auto& target) { jumpIf(taken, target); });
  unpaid_ = -takenCost;  // refunded to the path that goes on
  countUp(instruction, offsetof(BranchCount, fellThrough));
}

Emitter::Condition Emitter::emitTest(const Block::Step& step) {
  const Instruction& instruction = step.instruction;
  const u32 mask = 1U << instruction.b;
  switch (instruction.op) {
    case Op::Cpse:
      readRegister(eax, instruction.r);
      cmp(avr(instruction.d), al);
      return Condition::Zero;
    case Op::Sbrc:
    case Op::Sbrs: test(avr(instruction.d), mask); break;
    case Op::Sbic:
    case Op::Sbis:
      if (callsDevice(instruction)) readFromDevice(instruction, instruction.r);
      callsDevice(instruction) ? test(al, mask) : test(byte[rbx + instruction.r], mask);
      break;
    default:
      if (bit(step.inHostFlags, instruction.b)) {  // Condition is in SREG's order, set before clear
        return Condition{low(2 * instruction.b + (instruction.op == Op::Brbc))};
      }
      test(flag(instruction.b), instruction.b == H ? 0x10 : 1);
  }
  const bool ifSet = instruction.op == Op::Brbs || instruction.op == Op::Sbrs || instruction.op == Op::Sbis;
  return ifSet ? Condition::NotZero : Condition::Zero;
}

// Leaves the host's flags alone.
void Emitter::countUp(const Instruction& branch, std::size_t field) {
  if (!countsBranches_) return;
  const Xbyak::Address counter = dword[rcx + branch.branchIndex * sizeof(BranchCount) + field];
  mov(rcx, ptr[rsp + offsetof(Frame, branches)]);
  mov(eax, counter);
  lea(eax, ptr[rax + 1]);
  mov(counter, eax);
}

}  // namespace micafuzz
