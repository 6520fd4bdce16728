// What the names in a specification stand for in the motes' images.
#pragma once

#include "core-avr/image/source_map.h"
#include "core-avr/image/variable_layout.h"
#include "spec/sandbox.h"

namespace micafuzz {

class FirmwareNames {
 public:
  explicit FirmwareNames(const SharedImage& image);

  // `kind` is "variable", "function", "line", "enumerator" or "tag". Null if there is none. Throws InputError if
  // several fit.
  Json find(std::string_view kind, const std::string& name) const;
  std::vector<std::string> all(std::string_view kind) const;
  Json type(TypeId id) const;

  const SourceMap& source() const { return source_; }
  const VariableLayout& layout() const { return layout_; }

 private:
  struct Variable {
    const Symbol* symbol;
    std::string plainName;  // as in the source
    std::string fullName;   // "scope:name", if DWARF gives the scope
    TypeId type;
  };

  Json variable(const std::string& name) const;
  Json function(const std::string& name) const;
  Json line(const std::string& name) const;
  // Of the struct that a typedef names.
  Json tag(const std::string& name) const;

  SharedImage image_;
  SourceMap source_;
  VariableLayout layout_;
  std::vector<Variable> variables_;
};

using NamesByNode = std::vector<std::shared_ptr<const FirmwareNames>>;

void addNameNatives(Natives& natives, const NamesByNode& names);
void addUnknownNameNative(Natives& natives);

}  // namespace micafuzz
