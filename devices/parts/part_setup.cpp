#include "devices/parts/part_setup.h"

#include <algorithm>

namespace micafuzz {

std::optional<u8> PartKind::keyNamed(std::string_view wanted) const {
  const auto found = std::ranges::find(keys, wanted, &PartKey::name);
  return found == keys.end() ? std::nullopt : std::optional(low(found - keys.begin()));
}

bool PartSetup::operator==(const PartSetup& other) const {
  const bool hasSameContents =
      contents == other.contents || (contents && other.contents && *contents == *other.contents);
  return name == other.name && statement == other.statement && kind->source == other.kind->source && hasSameContents;
}

SharedPart solderedPart(SharedPartKind kind, std::initializer_list<Pin> pins, double lastKey) {
  PartSetup setup{.kind = std::move(kind), .name = {}, .settings = {}, .strictness = PartSetup::Strictness::Ignores};
  setup.name = setup.kind->name;
  for (const Pin pin : pins) setup.settings.push_back({pin});
  setup.settings.resize(setup.kind->keys.size());
  setup.settings.back().number = lastKey;
  return SharedPart(std::move(setup));
}

}  // namespace micafuzz
