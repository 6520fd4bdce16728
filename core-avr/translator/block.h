// First pass: which instructions make up a block.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "core-avr/access_log.h"
#include "core-avr/program.h"

namespace micafuzz {

// A straight run of instructions with one entry. Each taken branch is a way out.
struct Block {
  struct Row {
    u8 index, length;
  };
  struct Step {
    CodeAddress pc;
    Instruction instruction;
    Row row{};                // among its neighbours with the same Op
    FlagSet inHostFlags = 0;  // flags that the host's EFLAGS hold as the instruction starts
    FlagSet toStore = 0;      // flags that it writes and that someone may read from memory
  };
  // The block is a loop that polls what only a device's event can change, or that counts down to pass the time.
  struct Wait {
    Bytes counter;  // its registers, the lowest byte first
    unsigned roundCycles = 0;
  };

  std::vector<Step> steps;
  std::optional<Wait> wait;
  bool hasTrap = false;                  // the WaitCounter may want to be asked before it
  std::optional<CodeAddress> fallsInto;  // unless the last step jumps
  unsigned worstCycles = 0;              // the time that must remain for the block to be entered
};

// Where it goes on if no branch is taken, unless that is a return or an indirect jump.
std::optional<CodeAddress> successorOf(const Block& block);

// Everything else is left to the interpreter: sleep, SPM, and the way into any crash or landmark.
bool isTranslatable(const Program& program, CodeAddress pc);

// That ends its block.
bool callsDevice(const Instruction& instruction);

// Whether translated code may be left at this instruction, or right after it.
bool mayNeedInterpreter(const Instruction& instruction);

bool fallsThrough(const Instruction& instruction);

constexpr bool isLogged(const Instruction& instruction) { return loggedKindOf(instruction) != LoggedStep::NotLogged; }

// The instruction at `start` must be translatable. Each of `trapped` begins a block.
Block selectBlock(const Program& program, CodeAddress start, const std::set<CodeAddress>& trapped);

}  // namespace micafuzz
