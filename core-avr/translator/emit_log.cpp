// Writes the access log. An entry is filled before its instruction, and added once that can no longer go to the
// interpreter. Its time is the budget, until the Translator dates it.
#include "core-avr/translator/emitter.h"

namespace micafuzz {

void Emitter::emitLoggedStep(const Block::Step& step) {
  const Instruction& instruction = step.instruction;
  if (instruction.op == Op::Reti) return jmp(toInterpreter());
  mov(rcx, ptr[rsp + offsetof(Frame, log)]);
  mov(rax, ptr[rcx + offsetof(LogCursor, next)]);
  cmp(rax, ptr[rcx + offsetof(LogCursor, end)]);
  jae(toInterpreter());
  if (!fallsThrough(instruction)) return emitStep(step);
  if (!instruction.hasPointer()) fillLogEntry(instruction);
  const bool addsFirst = callsDevice(instruction) || instruction.isConditional();
  if (addsFirst) addLogEntry();
  emitStep(step);
  if (!addsFirst) addLogEntry();
}

// A pointer or a jump's target is in eax, and stays there.
void Emitter::fillLogEntry(const Instruction& instruction) {
  const LoggedStep::Kind kind = loggedKindOf(instruction);
  const bool hasPointer = instruction.hasPointer();
  const Xbyak::Address savedEax = dword[rcx + offsetof(LoggedStep, registers)];
  mov(rcx, ptr[rsp + offsetof(Frame, log)]);
  mov(rcx, ptr[rcx + offsetof(LogCursor, next)]);
  const bool keepsEax = hasPointer || !fallsThrough(instruction);
  if (keepsEax) mov(savedEax, eax);

  const Xbyak::Address pc = dword[rcx + offsetof(LoggedStep, pc)];
  kind == LoggedStep::Return ? mov(pc, eax) : mov(pc, pc_);
  static_assert(offsetof(LoggedStep, kind) == offsetof(LoggedStep, address) + 2);
  mov(dword[rcx + offsetof(LoggedStep, address)], u32{kind} << 16 | loggedAddressOf(instruction));
  if (hasPointer) {
    instruction.step < 0 ? dec(eax) : add(eax, instruction.k);
    mov(word[rcx + offsetof(LoggedStep, address)], ax);
  }
  kind > LoggedStep::Update ? xor_(eax, eax)
  : hasPointer              ? movzx(eax, byte[rbx + rax])
                            : movzx(eax, byte[rbx + loggedAddressOf(instruction)]);
  static_assert(offsetof(LoggedStep, stored) == offsetof(LoggedStep, before) + 1);
  mov(word[rcx + offsetof(LoggedStep, before)], ax);
  if (kind == LoggedStep::Store || kind == LoggedStep::Return) {
    readRegister(eax, kind == LoggedStep::Store ? instruction.d : kResultRegister);
    mov(byte[rcx + offsetof(LoggedStep, stored)], al);
  }
  movzx(eax, flag(I));
  mov(byte[rcx + offsetof(LoggedStep, I)], al);
  lea(eax, ptr[rdx + (kind == LoggedStep::Return ? chip().returnAddressBytes() : 0)]);
  mov(word[rcx + offsetof(LoggedStep, sp)], ax);
  lea(rax, ptr[rbp + static_cast<std::size_t>(-static_cast<i64>(unpaid_))]);
  mov(ptr[rcx + offsetof(LoggedStep, cycle)], rax);

  if (keepsEax) mov(eax, savedEax);
  mov(savedEax, 0);
}

void Emitter::addLogEntry() {
  mov(rcx, ptr[rsp + offsetof(Frame, log)]);
  add(qword[rcx + offsetof(LogCursor, next)], sizeof(LoggedStep));
}

}  // namespace micafuzz
