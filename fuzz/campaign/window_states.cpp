#include "fuzz/campaign/window_states.h"

#include <fmt/format.h>

#include "core-avr/image/source_map.h"
#include "core-avr/input.h"
#include "trace/wide_registers.h"

namespace micafuzz {
namespace {

std::pair<WindowState, std::string_view> stateOf(u8 facts) {
  using enum WindowState;
  const auto has = [&](Account::Fact fact) { return (facts & fact) != 0; };
  if (has(Account::Failed)) return {Failed, ""};
  if (has(Account::Warned)) return {Harmless, "no failure was shown, but see its warning"};
  if (has(Account::Struck)) return {Harmless, ""};
  if (!has(Account::Fits)) return {Unreachable, kNeverTorn};
  if (has(Account::Aimed)) return {Unreachable, "whenever it was struck, the handler left the value as it was"};
  if (has(Account::NeedsShift)) return {Unreachable, "it takes --assume shifted"};
  if (has(Account::TooFar)) return {Unreachable, "the search found no way to bring that interrupt there"};
  return {Untried, ""};
}

class ImageStates {
 public:
  ImageStates(const Account& account, const SharedImage& image, u16 node, std::vector<const Fix*> fixes)
      : image_(image), node_(node), fixes_(std::move(fixes)) {
    std::ranges::copy_if(account.facts, std::back_inserter(facts_),
                         [&](const auto& each) { return each.first.node == node; });
    for (const auto& [id, facts] : facts_) {
      if ((facts & Account::Failed) != 0) failed_.push_back(id);
    }
  }

  void addTo(WindowStates& states) const {
    std::map<std::tuple<std::string, std::string, std::string, Vector>, WindowStates::Window> windows;
    std::map<std::string, WindowStates::Variable> variables;
    for (const auto& [id, facts] : facts_) {
      if ((facts & Account::Open) == 0) continue;
      const std::string name = nameOfVariable(id.address);
      const std::string_view against = image_->chip->vectors[id.against].name;
      WindowStates::Variable& variable =
          variables.try_emplace(name, WindowStates::Variable{.node = node_, .name = name}).first->second;
      variable.against.insert(against);
      if (id.from == 0 && id.to == 0) {
        if ((facts & Account::Fits) != 0) variable.state = std::min(variable.state, WindowState::Unjudged);
        continue;
      }
      const auto [state, reason] =
          stateOf((facts & Account::Struck) != 0 && isPartOfFailure(id) ? u8{Account::Failed} : facts);
      const WindowStates::Window window{state, node_, name, textOf(id.from), textOf(id.to), against, reason};
      WindowStates::Window& kept =
          windows.try_emplace({name, window.from, window.to, id.against}, window).first->second;
      if (std::pair(state, reason.empty()) < std::pair(kept.state, kept.reason.empty())) kept = window;
      variable.state = std::min(variable.state, state);
    }
    for (auto& [key, window] : windows) states.windows.push_back(std::move(window));
    for (auto& [name, variable] : variables) states.variables.push_back(std::move(variable));
  }

 private:
  std::string nameOfVariable(u16 address) const {
    const ChipDescription& chip = *image_->chip;
    if (address == 0) return "(heap or stack)";
    if (!chip.isIo(address)) {
      const Symbol* symbol = image_->symbols.variableAround(address);
      return symbol != nullptr ? printable(symbol->sourceName) : fmt::format("0x{:x}", address);
    }
    const RegisterInfo& info = chip.registers[address];
    return std::string(info.highByte == info.lowByte + 1 ? wideNameOf(chip, info) : info.name);
  }

  std::string textOf(CodeAddress pc) const {
    const SourcePlace place = source_.find(pc);
    return printable(place.line != 0 ? fmt::format("{}:{}", place.file, place.line) : place.text());
  }

  // A failure that is known is not judged again, so a strike next to it must not pass for harmless.
  bool isPartOfFailure(const WindowId& id) const {
    const auto liesIn = [&](CodeAddress pc, const WindowId& failed) {
      const bool isOneFunction = source_.find(failed.from).symbol == source_.find(failed.to).symbol;
      return textOf(pc) == textOf(failed.from) || textOf(pc) == textOf(failed.to) ||
             (isOneFunction && pc >= failed.from && pc <= failed.to);
    };
    const auto isFixed = [&](CodeAddress pc, const Fix& fix) {
      const SourcePlace place = source_.find(pc);
      return fix.against.contains(std::string(image_->chip->vectors[id.against].name)) &&
             std::ranges::any_of(fix.stretches, [&](const Fix::Stretch& each) {
               const u32 position = each.hasLines() ? place.line : place.address;
               return (!each.hasLines() || each.path == place.path) && position >= each.from && position <= each.to;
             });
    };
    return std::ranges::any_of(failed_,
                               [&](const WindowId& failed) {
                                 return failed.address == id.address &&
                                        (id.to == failed.to || (liesIn(id.from, failed) && liesIn(id.to, failed)));
                               }) ||
           std::ranges::any_of(fixes_, [&](const Fix* fix) { return isFixed(id.from, *fix) && isFixed(id.to, *fix); });
  }

  SharedImage image_;
  u16 node_;
  std::vector<const Fix*> fixes_;
  SourceMap source_{image_};
  std::vector<std::pair<WindowId, u8>> facts_;
  std::vector<WindowId> failed_;
};

}  // namespace

WindowStates statesOf(const Account& account, const TestCase& given, std::span<const Finding> findings) {
  std::set<u16> nodes;
  for (const auto& [id, facts] : account.facts) nodes.insert(id.node);
  WindowStates states;
  for (const u16 node : nodes) {
    std::vector<const Fix*> fixes;
    for (const Finding& each : findings) {
      if (each.story.fix && given.motes[each.failure.symptom.node].image == given.motes[node].image)
        fixes.push_back(&*each.story.fix);
    }
    ImageStates(account, given.motes[node].image, node, std::move(fixes)).addTo(states);
  }
  std::ranges::stable_sort(states.windows, {}, &WindowStates::Window::state);
  std::ranges::stable_sort(states.variables, {}, &WindowStates::Variable::state);
  return states;
}

}  // namespace micafuzz
