// Types for the heap, the stacks and external SRAM. Whatever two contexts share there, one of them has to find from a
// static variable, so it is among the objects that the variables' typed pointers lead to.
#pragma once

#include <functional>
#include <optional>

#include "core-avr/image/variable_layout.h"

namespace micafuzz {

class PointedObjects {
 public:
  // `pointerAt` gives the two bytes at an address, or 0 if they are not known.
  PointedObjects(const VariableLayout& layout, const std::function<u16(u16)>& pointerAt);

  // None if no pointer leads there, or the variable that lies there has a type of its own.
  Extent objectAround(u16 address) const;
  Extent scalarAround(u16 address) const;
  // "*counter" or "list->next->time", else as the layout has it.
  std::string nameOf(u16 address) const { return nameOf(address, objects_.size()); }

 private:
  struct Object {
    Extent extent;
    TypeId type;
    u16 pointer;                                     // where that lies
    const DebugTypes::Variable* constant = nullptr;  // or what it is called
  };

  void add(Object object);
  void addTargetsIn(TypeId id, u32 address, int depthLeft, const std::function<u16(u16)>& pointerAt);
  // Among the first so many.
  const Object* find(u16 address, std::size_t count) const;
  std::string nameOf(u16 address, std::size_t count) const;

  const VariableLayout& layout_;
  const DebugTypes& types_ = layout_.types();
  std::vector<Object> objects_;  // the nearest to a variable first
  unsigned partsLeft_;
};

}  // namespace micafuzz
