// The ways into translated code, out of it, and from it to the devices.
#include "core-avr/translator/emitter.h"

namespace micafuzz {
namespace {

constexpr u64 accessAt(CodeAddress pc, u16 address) {
  static_assert(offsetof(DeviceAccess, value) == 0 && sizeof(DeviceAccess) == sizeof(u64));
  return u64{pc} << 8 * offsetof(DeviceAccess, pc) | u64{address} << 8 * offsetof(DeviceAccess, address);
}

}  // namespace

EnterFunction Emitter::emitGateway() {
  const std::array saved{rbx, rbp, r12, r13, r14, r15};
  const auto enter = getCurr<EnterFunction>();
  for (const auto& each : saved) push(each);
  push(rax);  // for the alignment
  for (std::size_t end = sizeof(Frame); end > 0; end -= 8) push(qword[rcx + end - 8]);
  mov(rbx, rdi);
  mov(rax, rsi);
  mov(rbp, rdx);
  movzx(edx, word[rbx + offsetof(CpuState, sp)]);
  for (const auto& [number, host] : hostRegisters_) movzx(host.cvt32(), registerSlots_[number]);
  shl(flag(H), 4);
  jmp(rax);

  Xbyak::Label leave;
  for (std::size_t reason = 0; reason < exits_.size(); ++reason) {
    exits_[reason] = getCurr();
    mov(eax, reason);
    jmp(leave);
  }
  L(leave);
  mov(dword[rbx + offsetof(CpuState, pc)], ecx);
  mov(word[rbx + offsetof(CpuState, sp)], dx);
  for (const auto& [number, host] : hostRegisters_) mov(registerSlots_[number], host);
  test(flag(H), 0x10);
  setnz(flag(H));
  mov(edx, eax);
  mov(rax, rbp);
  add(rsp, sizeof(Frame) + 8);
  for (auto each = saved.rbegin(); each != saved.rend(); ++each) pop(*each);
  ret();

  readGate_ = emitDeviceGate(logs_ ? dateLogAndRead : readDevice);
  writeGate_ = emitDeviceGate(logs_ ? dateLogAndWrite : writeDevice);
  return enter;
}

// Takes a DeviceAccess in rax, and gives the value there.
HostCode Emitter::emitDeviceGate(Frame::Access function) {
  const std::array saved{rdx, rsi, rdi, r8, r9, r10, r11};
  constexpr std::size_t kDepth = 8 * (1 + saved.size());
  static_assert((8 * (1 + 6 + 1) + sizeof(Frame) + kDepth) % 16 == 0, "a call needs an aligned stack");
  const HostCode gate = getCurr();
  for (const auto& each : saved) push(each);
  mov(rdi, ptr[rsp + kDepth + offsetof(Frame, translator)]);
  mov(rsi, rbp);
  mov(rdx, rax);
  mov(rax, reinterpret_cast<std::uintptr_t>(function));
  call(rax);
  mov(rbp, rdx);
  for (auto each = saved.rbegin(); each != saved.rend(); ++each) pop(*each);
  ret();
  return gate;
}

// The device must know when the instruction ends.
void Emitter::payBeforeAccess(const Instruction& instruction) {
  const int cost = Budget::cost(instruction.cycles, 1);
  pay(cost);
  unpaid_ = -cost;
}

// Into al.
void Emitter::readFromDevice(const Instruction& instruction, u16 address) {
  payBeforeAccess(instruction);
  mov(rax, accessAt(pc_, address));
  call(static_cast<const void*>(readGate_));
}

// From eax.
void Emitter::writeToDevice(const Instruction& instruction) {
  payBeforeAccess(instruction);
  Xbyak::Label done;
  if (const RegisterInfo& info = chip().registers[instruction.k]; info.isLatch) {
    mov(ecx, eax);
    and_(ecx, info.strobes);
    xor_(al, byte[rbx + instruction.k]);
    or_(cl, al);
    jz(done);
    xor_(al, byte[rbx + instruction.k]);
  }
  mov(rcx, accessAt(pc_, instruction.address()));
  or_(rax, rcx);
  call(static_cast<const void*>(writeGate_));
  L(done);
}

}  // namespace micafuzz
