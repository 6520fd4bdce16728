#include "core-avr/image/source_map.h"

#include <fmt/format.h>

#include <boost/core/demangle.hpp>
#include <boost/endian/conversion.hpp>
#include <set>

#include "core-avr/image/dwarf_units.h"
#include "core-avr/input.h"

namespace micafuzz {
namespace {

std::string fileName(std::string_view path) { return std::string(path.substr(path.find_last_of("/\\") + 1)); }

void collectLines(Dwarf_Die& unit, std::map<u64, SourceMap::Line>& result) {
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &lines, &count) != 0) return;
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  for (std::size_t i = 0; i < count; ++i) {
    Dwarf_Line* line = dwarf_onesrcline(lines, i);
    Dwarf_Addr address = 0;
    int number = 0;
    bool ends = false;
    dwarf_lineaddr(line, &address);
    dwarf_lineno(line, &number);
    dwarf_lineendsequence(line, &ends);
    const char* file = dwarf_linesrc(line, nullptr, nullptr);
    if (ends || file == nullptr) {
      result.try_emplace(address);
    } else {
      result[address] = {std::filesystem::path(folder != nullptr ? folder : "") / file, static_cast<unsigned>(number)};
    }
  }
}

void collectInlined(Dwarf_Die& parent, std::vector<SourceMap::InlinedCode>& result, int depthLeft = 100) {
  Dwarf_Die die;
  if (depthLeft == 0 || dwarf_child(&parent, &die) != 0) return;
  do {
    const char* name = dwarf_tag(&die) == DW_TAG_inlined_subroutine ? dwarf_diename(&die) : nullptr;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; name != nullptr && (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;) {
      result.push_back({start, end, name, dwarf_dieoffset(&die)});
    }
    collectInlined(die, result, depthLeft - 1);
  } while (dwarf_siblingof(&die, &die) == 0);
}

}  // namespace

std::string SourcePlace::text() const {
  if (function.empty()) return fmt::format("0x{:x}", address);
  if (!file.empty()) return fmt::format("{} at {}:{} (0x{:x})", printable(function), printable(file), line, address);
  return fmt::format("{}+0x{:x} (0x{:x})", printable(function), offset, address);
}

SourceMap::SourceMap(SharedImage image) : image_(std::move(image)) {
  if (!isElf(image_->file)) return;
  const ElfFile elf(image_->file);
  readStabs(elf.section(".stab"), elf.section(".stabstr"));
  forEachUnit(*image_, [&](Dwarf_Die& unit) {
    collectLines(unit, lines_);
    collectInlined(unit, inlined_);
  });
}

// An entry is a string offset (4 bytes), a type, a spare byte, a line number (2) and an address (4).
void SourceMap::readStabs(std::string_view entries, std::string_view strings) {
  enum Type : u8 { N_FUN = 0x24, N_SLINE = 0x44, N_SO = 0x64, N_SOL = 0x84 };
  constexpr std::size_t kEntryBytes = 12;
  std::filesystem::path folder;
  std::string file;
  u64 function = 0;  // inside a function, addresses count from its start
  for (; entries.size() >= kEntryBytes; entries.remove_prefix(kEntryBytes)) {
    const auto* entry = reinterpret_cast<const u8*>(entries.data());
    std::string_view name =
        strings.substr(std::min<std::size_t>(boost::endian::load_little_u32(entry), strings.size()));
    name = name.substr(0, name.find('\0'));
    const u32 address = boost::endian::load_little_u32(entry + 8);
    switch (entry[4]) {
      case N_SO:
        function = 0;
        if (name.empty() || name.ends_with('/')) folder = name;
        [[fallthrough]];
      case N_SOL: file = folder / name; break;
      case N_FUN:
        if (name.empty()) lines_.try_emplace(function + address);
        function = name.empty() ? 0 : address;
        break;
      case N_SLINE:
        // The start-up code's lines are not in a function, so nothing says where they end.
        if (function != 0) lines_[function + address] = {file, boost::endian::load_little_u16(entry + 6)};
        break;
      default: break;
    }
  }
}

SourcePlace SourceMap::find(u16 pc) const {
  SourcePlace place;
  place.address = 2U * pc;
  if (pc >= image_->isCode.size() || !image_->isCode[pc]) return place;
  if (const Symbol* symbol = image_->symbols.codeAround(pc)) {
    place.function = symbol->name.starts_with("_Z") ? boost::core::demangle(symbol->name.c_str()) : symbol->name;
    place.symbol = place.function;
    place.offset = place.address - symbol->address;
  }
  const auto after = lines_.upper_bound(place.address);
  if (after == lines_.begin() || std::prev(after)->second.number == 0) return place;
  place.path = std::prev(after)->second.path;
  place.file = fileName(place.path);
  place.line = std::prev(after)->second.number;
  for (const InlinedCode& code : inlined_) {
    if (place.address >= code.start && place.address < code.end) place.function = code.function;
  }
  return place;
}

std::vector<u16> SourceMap::startsOfLine(std::string_view file, unsigned line) const {
  std::vector<u16> starts;
  std::set<std::pair<const Symbol*, u64>> copies;
  for (const auto& [address, each] : lines_) {
    if (each.number != line || (each.path != file && !each.path.ends_with(fmt::format("/{}", file)))) continue;
    u64 copy = 0;
    for (const InlinedCode& code : inlined_) copy = address >= code.start && address < code.end ? code.copy : copy;
    const u16 pc = low16(address / 2);
    if (copies.emplace(image_->symbols.codeAround(pc), copy).second) starts.push_back(pc);
  }
  return starts;
}

std::vector<std::string> SourceMap::lineNames() const {
  std::set<std::string> names;
  for (const auto& [address, line] : lines_) {
    if (line.number != 0) names.insert(fmt::format("{}:{}", fileName(line.path), line.number));
  }
  return {names.begin(), names.end()};
}

bool SourceMap::isInlined(std::string_view function) const {
  return std::ranges::find(inlined_, function, &InlinedCode::function) != inlined_.end();
}

std::map<u64, std::string> nescTaskNames(const Image& image) {
  std::map<std::string, u64> enumerators;
  std::set<std::string> functions;
  forEachUnit(image, [&](Dwarf_Die& unit) {
    forEachChild(unit, [&](Dwarf_Die& die) {
      if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_diename(&die) != nullptr) functions.insert(dwarf_diename(&die));
      // Each task has an enumeration to itself.
      Dwarf_Die first;
      Dwarf_Attribute attribute;
      Dwarf_Word value = 0;
      if (dwarf_tag(&die) == DW_TAG_enumeration_type && dwarf_child(&die, &first) == 0 &&
          dwarf_diename(&first) != nullptr &&
          dwarf_formudata(dwarf_attr(&first, DW_AT_const_value, &attribute), &value) == 0) {
        enumerators[dwarf_diename(&first)] = value;
      }
    });
  });
  std::map<u64, std::string> names;
  for (const auto& [name, value] : enumerators) {
    if (functions.contains(name + "$runTask") || functions.contains(name + "__runTask")) names[value] = name;
  }
  return names;
}

}  // namespace micafuzz
