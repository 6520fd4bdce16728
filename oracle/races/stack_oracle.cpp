#include "oracle/races/stack_oracle.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace micafuzz {
namespace {

// The registers, SREG, RAMPZ, EIND and a return address. An array that holds no more may be the part of a stack that
// a kernel prepares for a new thread.
constexpr u32 kLargestContext = 32 + 3 + 3;

// The innermost one, since the threads of a table each have their own. Failing that, the variable.
u16 startOfArrayAround(const VariableLayout& layout, u16 address) {
  const DebugTypes& debug = layout.types();
  u16 start = layout.at(address).variable.start;
  const auto variable = std::ranges::find(debug.variables, start, &DebugTypes::Variable::address);
  if (start == 0 || variable == debug.variables.end()) return start;
  for (const DebugTypes::Part& part : debug.partsAround(variable->type, address - start)) {
    if (part.type->kind == DataType::Kind::Array && part.type->size > kLargestContext)
      start = low16(address - part.offset);
  }
  return start;
}

}  // namespace

StackOracle::StackOracle(Mote& mote, const VariableLayout& layout)
    : cpu_(mote.cpuState()), probes_(mote.cpu().probes()), layout_(layout) {}

void StackOracle::begin() {
  probes_.stacks = this;
  switched();
}

std::vector<Race> StackOracle::stop() {
  probes_.stacks = nullptr;
  probes_.threadFloor = 0;
  return log_.take();
}

// In the midst of a switch the kernel names another task, whose stack is then either above this one or further below.
void StackOracle::switched() {
  probes_.threadFloor = startOfArrayAround(layout_, cpu_.sp);
  std::optional<FreeRtosTasks::Task> task = tasks_.current(cpu_);
  task_.reset();
  if (!task || task->stackStart < probes_.threadFloor || task->stackStart > cpu_.sp) return;
  probes_.threadFloor = task->stackStart;
  task_ = std::move(task->name);
}

void StackOracle::overran(Cycle start, CodeAddress pc, u16 sp) {
  // What follows is harm of the same overflow.
  const u16 floor = std::exchange(probes_.threadFloor, 0);
  log_.report(RaceKind::StackOverflow, Severity::Failure, pc, [&](Race& race) {
    race.address = floor;
    race.summary =
        fmt::format("the stack of {} grew below its start at {}, into {}", task_ ? "the task " + *task_ : "a thread",
                    task_ ? fmt::format("0x{:x}", floor) : layout_.nameOf(floor), layout_.nameOf(low16(floor - 1)));
    race.accesses = {{{.cycle = start, .pc = pc}, fmt::format("took SP to 0x{:x}", sp)}};
  });
}

}  // namespace micafuzz
