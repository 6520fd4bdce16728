#include "fuzz/models/model.h"

#include <fmt/format.h>

#include "core-avr/input.h"

namespace micafuzz {

StateSpace::StateSpace(Sandbox& sandbox, const std::string& initial, bool isSliced)
    : sandbox_(sandbox), isSliced_(isSliced) {
  numberOf(initial);
}

std::size_t StateSpace::numberOf(const std::string& text) {
  constexpr std::size_t kLongestState = 4096;
  if (const auto known = numbers_.find(text); known != numbers_.end()) return known->second;
  if (text.size() > kLongestState) {
    throw InputError(
        fmt::format("a state of the model is past the limit of {} characters; bound it with `filter`", kLongestState));
  }
  const Json described = sandbox_.call("describe", {text, isSliced_});
  states_.push_back({text, described.at("label"), described.at("class"), described.at("broken"),
                     described.at("is_accepting"), described.at("meets_purpose")});
  return numbers_[states_.back().text] = states_.size() - 1;
}

const std::vector<Automaton::Transition>& StateSpace::movesFrom(std::size_t number) {
  auto& moves = states_[number].moves;
  if (moves) return *moves;
  moves.emplace();
  for (const Json& move : sandbox_.call("moves", {states_[number].text, isSliced_}))
    moves->push_back({number, numberOf(move.at(1)), move.at(0), move.at(2), move.at(3), move.at(4)});
  return *moves;
}

Model::Model(const TestCase& test, const ModelOptions& options)
    : sandbox_(luaSpecificationOf(test).settingWith(luaSpecificationOf(test).nativesFor(test))) {
  luaSpecificationOf(test).loadInto(sandbox_, test);
  const Json asked{{"actions", options.actions}, {"purpose", options.purpose}, {"slice", options.slice}};
  const Json prepared = sandbox_.call("prepare", Json::array({asked}));
  isGrouped_ = prepared.at("is_grouped");
  variables_ = prepared.at("variables");
  whole_.emplace(sandbox_, prepared.at("initial"), false);
  if (options.slice.empty()) return;
  variablesKept_ = prepared.at("kept");
  slice_.emplace(sandbox_, prepared.at("sliced_initial"), true);
}

Model::Fit Model::fit(const Steps& path, const std::vector<i64>& genes) {
  const Json walked = sandbox_.call("walk", Json::array({path, genes}));
  return {walked.at("penalty"), walked.at("passed"), walked.at("steps")};
}

}  // namespace micafuzz
