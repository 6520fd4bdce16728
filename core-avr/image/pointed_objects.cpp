#include "core-avr/image/pointed_objects.h"

#include <fmt/format.h>

#include <algorithm>

#include "core-avr/input.h"

namespace micafuzz {
namespace {

// A list may be long or damaged, and types may be too.
constexpr unsigned kMostPointedParts = 2048;
constexpr int kDeepestPointedPart = 16;

}  // namespace

PointedObjects::PointedObjects(const VariableLayout& layout, const std::function<u16(u16)>& pointerAt)
    : layout_(layout), partsLeft_(kMostPointedParts) {
  for (const auto& [address, target] : layout.pointers()) add({{pointerAt(address)}, target, address});
  for (const DebugTypes::Variable& each : types_.constants) {
    const DataType& type = types_.behindAliases(each.type);
    if (type.kind == DataType::Kind::Pointer) add({{each.address}, type.target, 0, &each});
  }
  for (std::size_t index = 0; index < objects_.size(); ++index)
    addTargetsIn(objects_[index].type, objects_[index].extent.start, kDeepestPointedPart, pointerAt);
}

// A pointer to a byte says nothing: any object may be looked at so.
void PointedObjects::add(Object object) {
  const u16 start = object.extent.start;
  const u32 size = types_.types[object.type].size;
  if (start < layout_.image().chip->sramStart || size < 2 || start + size > 0xFFFF || !layout_.at(start).mayBePool())
    return;
  object.extent.size = low16(size);
  const Object* known = find(start, objects_.size());
  if (known == nullptr || known->extent.end() < object.extent.end()) objects_.push_back(object);
}

void PointedObjects::addTargetsIn(TypeId id, u32 address, int depthLeft, const std::function<u16(u16)>& pointerAt) {
  const DataType& type = types_.behindAliases(id);
  if (partsLeft_ == 0 || depthLeft == 0 || type.isUnion || address >= 0xFFFF) return;
  --partsLeft_;
  if (type.kind == DataType::Kind::Pointer) add({{pointerAt(low16(address))}, type.target, low16(address)});
  for (const DataType::Member& member : type.members)
    addTargetsIn(member.type, address + member.firstBit / 8, depthLeft - 1, pointerAt);
  const DataType& element = types_.behindAliases(type.target);
  if (type.kind != DataType::Kind::Array || element.kind < DataType::Kind::Pointer || element.size == 0) return;
  for (u32 offset = 0; offset < type.size; offset += element.size)
    addTargetsIn(type.target, address + offset, depthLeft - 1, pointerAt);
}

const PointedObjects::Object* PointedObjects::find(u16 address, std::size_t count) const {
  const Object* end = objects_.data() + count;
  const Object* found =
      std::find_if(objects_.data(), end, [&](const Object& each) { return each.extent.contains(address); });
  return found != end ? found : nullptr;
}

Extent PointedObjects::objectAround(u16 address) const {
  const Object* object = find(address, objects_.size());
  return object != nullptr ? object->extent : Extent{};
}

Extent PointedObjects::scalarAround(u16 address) const {
  const Object* object = find(address, objects_.size());
  if (object == nullptr) return {};
  const DebugTypes::Part part = types_.partsAround(object->type, address - object->extent.start).back();
  const bool isScalar = part.type->kind != DataType::Kind::Void && part.type->kind <= DataType::Kind::Pointer;
  return isScalar && part.type->size <= sizeof(u64) ? Extent{low16(address - part.offset), low16(part.type->size)}
                                                    : Extent{};
}

std::string PointedObjects::nameOf(u16 address, std::size_t count) const {
  const Object* object = find(address, count);
  if (object == nullptr) return layout_.nameOf(address);
  const std::string pointer = object->constant != nullptr
                                  ? printable(object->constant->name)
                                  : nameOf(object->pointer, static_cast<std::size_t>(object - objects_.data()));
  std::string path;
  for (const DebugTypes::Part& part : types_.partsAround(object->type, address - object->extent.start))
    path += printable(part.label);
  if (path.starts_with('.')) return fmt::format("{}->{}", pointer, path.substr(1));
  return path.empty() ? fmt::format("*{}", pointer) : fmt::format("(*{}){}", pointer, path);
}

}  // namespace micafuzz
