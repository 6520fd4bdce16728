#include "trace/freertos/tasks.h"

#include <algorithm>

#include "core-avr/image/debug_types.h"
#include "core-avr/input.h"

namespace micafuzz {
namespace {

// The default of configMAX_TASK_NAME_LEN. The kernel ends a name with 0 whatever its length.
constexpr unsigned kUsualNameSize = 16;

}  // namespace

FreeRtosTasks::FreeRtosTasks(const Image& image) : chip_(*image.chip) {
  const Symbol* pointer = image.symbols.variable("pxCurrentTCB");
  if (pointer == nullptr) return;
  pxCurrentTCB_ = low16(pointer->address);
  members_ = membersFromDwarf(image, pxCurrentTCB_);
}

std::optional<FreeRtosTasks::Members> FreeRtosTasks::membersFromDwarf(const Image& image, u16 pointer) {
  const DebugTypes types = readDebugTypes(image);
  const auto variable = std::ranges::find(types.variables, pointer, &DebugTypes::Variable::address);
  if (variable == types.variables.end()) return std::nullopt;
  const DataType& block = types.behindAliases(types.behindAliases(variable->type).target);
  const auto stack = std::ranges::find(block.members, "pxStack", &DataType::Member::name);
  const auto name = std::ranges::find(block.members, "pcTaskName", &DataType::Member::name);
  if (stack == block.members.end() || name == block.members.end()) return std::nullopt;
  return Members{stack->firstBit / 8, name->firstBit / 8, types.behindAliases(name->type).size};
}

// A block begins with the saved SP, two list items, the priority, pxStack and the name. An item is a tick count and
// four pointers, of which the third leads back to the block: that tells the width of a tick.
std::optional<FreeRtosTasks::Members> FreeRtosTasks::membersFromContents(const CpuState& cpu, u16 block) const {
  constexpr unsigned kPointer = 2;
  for (const unsigned tick : {2U, 4U}) {
    const unsigned item = tick + 4 * kPointer;
    const unsigned owner = block + kPointer + tick + 2 * kPointer;
    if (pointerAt(cpu, owner) != block || pointerAt(cpu, owner + item) != block) continue;
    const unsigned pxStack = kPointer + 2 * item + 1;
    return Members{pxStack, pxStack + kPointer, kUsualNameSize};
  }
  return std::nullopt;
}

u16 FreeRtosTasks::pointerAt(const CpuState& cpu, unsigned address) const {
  return address >= chip_.sramStart && address < chip_.RAMEND ? cpu.pair(address) : 0;
}

std::optional<FreeRtosTasks::Task> FreeRtosTasks::current(const CpuState& cpu) const {
  const u16 block = pointerAt(cpu, pxCurrentTCB_);
  if (!chip_.isSram(block)) return std::nullopt;
  const std::optional<Members> members = members_ ? members_ : membersFromContents(cpu, block);
  if (!members) return std::nullopt;
  std::string name;
  for (unsigned at = block + members->pcTaskName; name.size() < members->nameSize; ++at) {
    if (at > chip_.RAMEND || cpu.data[at] == 0) break;
    name += static_cast<char>(cpu.data[at]);
  }
  return Task{printable(name), pointerAt(cpu, block + members->pxStack), pointerAt(cpu, block)};
}

std::optional<FreeRtosTasks::Task> FreeRtosTasks::switchedInAt(u16 sp, const CpuState& cpu) const {
  std::optional<Task> task = current(cpu);
  return task && task->savedSp == sp ? task : std::nullopt;
}

}  // namespace micafuzz
