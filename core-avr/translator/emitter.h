// Last pass: x86-64 code for planned blocks.
//
//   rbx        the CpuState                      rsi, rdi, r8-r15   ten of the AVR's registers, zero-extended
//   edx        SP, always within SRAM            rax, rcx           scratch
//   rsp        the Frame                         rbp                the budget
//
// Flags stay in their bytes in CpuState, except that H is bit 4 of its byte, where LAHF puts it.
// Translated code calls out only to devices. Where it needs other help it returns, before any effect of the
// instruction.
#pragma once

#include <xbyak/xbyak.h>

#include <deque>
#include <map>
#include <span>

#include "core-avr/translator/block.h"
#include "core-avr/translator/gateway.h"

namespace micafuzz {

class Emitter : private Xbyak::CodeGenerator {
 public:
  static constexpr std::size_t kHostRegisters = 10;

  // `entries` gives the code for each word address; the emitted code reads it too.
  Emitter(std::span<u8> memory, std::span<HostCode> entries, Instrumentation instrumentation, const Bytes& inHost);

  std::size_t bytesUsed() const { return getSize(); }

  // The code that enters and leaves all blocks. It comes first.
  EnterFunction emitGateway();

  // Blocks jump straight to each other and to earlier ones, and reach later ones through `entries`.
  void emitRegion(const Program& program, std::span<const Block> blocks);
  HostCode codeAfterTrap(CodeAddress head) const { return afterTraps_.at(head); }

 private:
  enum class Condition : u8 { Carry, NoCarry, Zero, NotZero, Sign, NoSign, Overflow, NoOverflow, Less, NotLess };

  struct ExitStub {
    Xbyak::Label label;
    CodeAddress pc;
    int unpaid;
    ExitReason reason;
  };

  const ChipDescription& chip() const { return program_->chip(); }

  // emit_gateway.cpp
  HostCode emitDeviceGate(Frame::Access function);
  void payBeforeAccess(const Instruction& instruction);
  void readFromDevice(const Instruction& instruction, u16 address);
  void writeToDevice(const Instruction& instruction);

  // emitter.cpp: blocks, links and control flow
  void emitBlock(const Block& block, bool isFallenInto);
  void emitStep(const Block::Step& step);
  void emitStubs();
  Xbyak::Label& exitTo(CodeAddress pc, ExitReason reason);
  Xbyak::Label& toInterpreter() { return exitTo(pc_, ExitReason::NeedsInterpreter); }
  void pay(int cost);
  void withLink(CodeAddress pc, auto jump);
  void jumpIf(Condition condition, const auto& target);
  void goTo(CodeAddress target);
  void emitJump(CodeAddress target, unsigned cycles);
  void emitIndirectJump(const Instruction& instruction);
  void emitBranch(const Block::Step& step);
  Condition emitTest(const Block::Step& step);
  void countUp(const Instruction& branch, std::size_t field);

  // emit_log.cpp
  void emitLoggedStep(const Block::Step& step);
  void fillLogEntry(const Instruction& instruction);
  void addLogEntry();

  // emit_wait.cpp
  void emitTrap(CodeAddress head);
  void emitWait(const Block& block);
  void countDown(const Bytes& counter);

  // emit_arithmetic.cpp
  void emitBinary(const Block::Step& step);
  void emitUnary(const Block::Step& step);
  void emitShift(const Block::Step& step);
  void emitWordArithmetic(const Block::Step& step);
  void emitMultiply(const Block::Step& step);
  void emitBitOperation(const Block::Step& step);
  void loadCarry(const Block::Step& step);
  void storeHostFlags(FlagSet flags);

  // emit_transfer.cpp
  const Xbyak::Operand& avr(unsigned number) const;
  Xbyak::Address flag(unsigned number) const;
  void readRegister(const Xbyak::Reg32& to, unsigned number);
  void writeRegister(unsigned number, const Xbyak::Operand& from);
  void readPair(unsigned first);
  void writePair(unsigned first);
  void storeRegister(const Xbyak::RegExp& address, unsigned number);
  void advancePointer(const Instruction& instruction);
  void requireNoRequest();
  void requireStackInSram();
  void readExtendedZ(u16 highRegister);
  void pushReturnAddress(const Instruction& instruction);
  void emitMove(const Instruction& instruction);
  void emitLoad(const Instruction& instruction);
  void emitStore(const Instruction& instruction);
  void emitIndirectAccess(const Instruction& instruction);
  void emitProgramLoad(const Instruction& instruction);
  void emitRegisterBit(const Instruction& instruction);
  void emitStackAccess(const Block::Step& step);

  std::span<HostCode> entries_;
  bool countsBranches_;
  bool logs_;
  std::map<unsigned, Xbyak::Reg8> hostRegisters_;
  std::vector<Xbyak::Address> registerSlots_;
  std::array<HostCode, 5> exits_{};  // by ExitReason; the PC goes in ecx
  HostCode readGate_ = nullptr;
  HostCode writeGate_ = nullptr;
  std::map<CodeAddress, HostCode> afterTraps_;

  const Program* program_ = nullptr;  // of the region in hand
  std::map<CodeAddress, Xbyak::Label> blockLabels_;
  std::map<CodeAddress, Xbyak::Label> lookUpLabels_;
  std::deque<ExitStub> exitStubs_;
  Xbyak::Label* wayBack_ = nullptr;       // while the step in hand closes a loop that waits
  std::optional<CodeAddress> nextBlock_;  // if nothing comes between it and the end of the block in hand
  CodeAddress pc_ = 0;
  int unpaid_ = 0;  // the cost of the steps so far that has not been taken from the budget
};

}  // namespace micafuzz
