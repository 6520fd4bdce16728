// Loops that only wait.
#include <boost/range/adaptor/reversed.hpp>

#include "core-avr/translator/emitter.h"

namespace micafuzz {

void Emitter::emitTrap(CodeAddress head) {
  using Trap = WaitCounter::Trap;
  const Xbyak::RegExp trap = rcx + WaitCounter::trapFor(head) * sizeof(Trap);
  Xbyak::Label notSet;
  mov(rcx, ptr[rsp + offsetof(Frame, traps)]);
  cmp(dword[trap + offsetof(Trap, head)], head);
  jne(notSet);
  mov(rax, rbp);
  sar(rax, Budget::kCycleShift);
  cmp(eax, dword[trap + offsetof(Trap, fewestCycles)]);
  jg(exitTo(head, ExitReason::Trapped));
  L(notSet);
  afterTraps_[head] = getCurr();
}

// The way back to the start of a loop that is one block. It pays for many rounds at once, and leaves the time for one
// more round and at least one count, so that a real round sets the flags.
void Emitter::emitWait(const Block& block) {
  const Block::Wait& wait = *block.wait;
  Xbyak::Label& start = blockLabels_[block.steps.front().pc];
  mov(rax, rbp);
  sar(rax, Budget::kCycleShift);
  sub(rax, block.worstCycles + 1);
  jle(start);
  // A division that may come out one too low, which only leaves a round more to be run.
  imul(rax, rax, (1 << 30) / static_cast<int>(wait.roundCycles));
  shr(rax, 30);
  if (!wait.counter.empty()) countDown(wait.counter);

  if (countsBranches_) mov(rcx, ptr[rsp + offsetof(Frame, branches)]);
  for (const Block::Step& step : block.steps) {
    if (!countsBranches_ || !step.instruction.isConditional()) continue;
    const Xbyak::RegExp counts = rcx + step.instruction.branchIndex * sizeof(BranchCount);
    add(dword[counts + offsetof(BranchCount, reached)], eax);
    if (&step != &block.steps.back()) add(dword[counts + offsetof(BranchCount, fellThrough)], eax);
  }
  imul(rax, rax, Budget::cost(wait.roundCycles, static_cast<unsigned>(block.steps.size())));
  sub(rbp, rax);
  jmp(start);
}

// By the rounds in eax, which it first limits.
void Emitter::countDown(const Bytes& counter) {
  xor_(ecx, ecx);
  for (const u8 number : boost::adaptors::reverse(counter)) {
    shl(ecx, 8);
    mov(cl, avr(number));
  }
  dec(ecx);
  cmp(eax, ecx);
  cmova(eax, ecx);
  inc(ecx);
  sub(ecx, eax);
  for (const u8 number : counter) {
    writeRegister(number, cl);
    shr(ecx, 8);
  }
}

}  // namespace micafuzz
