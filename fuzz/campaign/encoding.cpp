#include "fuzz/campaign/encoding.h"

#include <nlohmann/json.hpp>

#include "core-avr/input.h"
#include "sched/files/scenario_file.h"

namespace micafuzz {
namespace {

nlohmann::json encode(const TestCase& test) {
  return {{"assumes", nameOf(test.level)}, {"scenario", formatScenario(test)}};
}

TestCase decodeCase(const nlohmann::json& encoded, const TestCase& given) {
  TestCase test;
  for (const MoteSetup& mote : given.motes) {
    test.addMote(mote.image);
    test.motes.back().parts = mote.parts;
  }
  test.specification = given.specification;
  test.level = parseLevel(encoded.at("assumes").get<std::string>());
  parseScenario("scenario", encoded.at("scenario").get<std::string>(), std::nullopt, test);
  test.sort();
  return test;
}

// Of a race, what an outline of its story needs.
nlohmann::json encode(const Failure& failure) {
  const Symptom& symptom = failure.symptom;
  nlohmann::json encoded{{"symptom", {symptom.node, symptom.reason, symptom.place, symptom.race, symptom.severity}},
                         {"cycle", failure.cycle},
                         {"kind", failure.kind},
                         {"summary", printable(failure.summary)}};
  if (!failure.race) return encoded;
  encoded["race"] = {{"address", failure.race->address}, {"accesses", nlohmann::json::array()}};
  for (const auto& [moment, deed] : failure.race->accesses)
    encoded["race"]["accesses"].push_back({moment.cycle, moment.pc, printable(deed)});
  return encoded;
}

Failure decodeFailure(const nlohmann::json& encoded) {
  const nlohmann::json& symptom = encoded["symptom"];
  Failure failure{{symptom[0], symptom[1], symptom[2], symptom[3], symptom[4]},
                  encoded["cycle"],
                  encoded["kind"],
                  encoded["summary"]};
  if (!encoded.contains("race")) return failure;
  Race& race = failure.race.emplace();
  race.kind = failure.symptom.race;
  race.address = encoded["race"]["address"];
  for (const nlohmann::json& access : encoded["race"]["accesses"])
    race.accesses.push_back({{.cycle = access[0], .pc = access[1]}, access[2]});
  return failure;
}

nlohmann::json encode(const Cues::Message& message) { return {message.port, message.bytes, message.lead}; }
Cues::Message decodeCue(const nlohmann::json& encoded) { return {encoded[0], encoded[1], encoded[2]}; }

nlohmann::json encode(const Cues& cues) {
  nlohmann::json openers = nlohmann::json::array();
  for (const auto& [place, opener] : cues.openers) {
    const Gap& gap = opener.gap;
    openers.push_back({place.node, encode(opener.message), gap.pc, gap.address, gap.stores, gap.sequel, gap.sequelPc,
                       gap.nextPartPc, gap.early, gap.late, gap.changed});
  }
  nlohmann::json raisers = nlohmann::json::array();
  for (const auto& [key, raiser] : cues.raisers) {
    nlohmann::json deeds = nlohmann::json::array();
    for (const Footprint::Byte& byte : raiser.way.footprint.bytes()) deeds.push_back({byte.address, byte.deeds});
    raisers.push_back({key, encode(raiser.message), raiser.way.vector, deeds});
  }
  nlohmann::json bytes = nlohmann::json::array();
  for (const auto& [writer, values] : cues.bytes) bytes.push_back({writer.node, writer.vector, writer.address, values});
  return nlohmann::json::array({openers, raisers, bytes});
}

Cues decodeCues(const nlohmann::json& encoded) {
  Cues cues;
  for (const nlohmann::json& each : encoded[0]) {
    const Gap gap{each[2], each[3], each[4], each[5], each[6], each[7], each[8], each[9], each[10]};
    cues.openers[{each[0], gap.address, gap.pc}] = {decodeCue(each[1]), gap};
  }
  for (const nlohmann::json& each : encoded[1]) {
    Cues::Raiser& raiser = cues.raisers[each[0]];
    raiser.message = decodeCue(each[1]);
    raiser.way.vector = each[2];
    for (const nlohmann::json& byte : each[3]) raiser.way.footprint.add(byte[0], byte[1]);
  }
  for (const nlohmann::json& each : encoded[2]) each[3].get_to(cues.bytes[{each[0], each[1], each[2]}]);
  return cues;
}

nlohmann::json encode(const BatchResult& result) {
  nlohmann::json novel = nlohmann::json::array();
  nlohmann::json failing = nlohmann::json::array();
  for (const auto& [candidate, features] : result.novel)
    novel.push_back({{"candidate", encode(candidate)}, {"features", features}});
  for (const auto& [test, watch, failure, lastPc, run] : result.failing) {
    failing.push_back({{"case", encode(test)},
                       {"watch", {watch.node, watch.from}},
                       {"failure", encode(failure)},
                       {"last_pc", lastPc},
                       {"run", run}});
  }
  nlohmann::json polls = nlohmann::json::array();
  for (const auto& [pc, isTaken, address, bit] : result.polls)
    polls.push_back({pc, isTaken, address, bit ? nlohmann::json(*bit) : nlohmann::json()});
  nlohmann::json checksums = nlohmann::json::array();
  for (const auto& [node, pc, cure, coding, flips] : result.checksums)
    checksums.push_back({node, pc, cure, coding, flips});
  return {result.runs,
          novel,
          failing,
          result.tries,
          result.surveyedUntil,
          result.leftUntried,
          result.unmodelled,
          result.obligations,
          result.doubts,
          encode(result.account),
          result.leftUnstruck,
          polls,
          checksums,
          result.eventful,
          encode(result.cues),
          result.firstSample};
}

BatchResult decodeResult(const nlohmann::json& fields, const TestCase& given) {
  BatchResult result{fields[0], {},        {},        fields[3], fields[4],
                     fields[5], fields[6], fields[7], fields[8], decodeAccount(fields[9], given),
                     fields[10]};
  for (const nlohmann::json& poll : fields[11])
    result.polls.push_back({poll[0], poll[1], poll[2], poll[3].is_null() ? std::nullopt : std::optional<u8>(poll[3])});
  for (const nlohmann::json& each : fields[12])
    result.checksums.push_back({each[0], each[1], each[2], each[3], each[4]});
  fields[13].get_to(result.eventful);
  result.cues = decodeCues(fields[14]);
  result.firstSample = fields[15];
  for (const nlohmann::json& novel : fields[1])
    result.novel.push_back({decodeCandidate(novel["candidate"], given), novel["features"]});
  for (const nlohmann::json& failing : fields[2]) {
    result.failing.push_back({decodeCase(failing["case"], given),
                              {failing["watch"][0], failing["watch"][1]},
                              decodeFailure(failing["failure"]),
                              failing["last_pc"],
                              failing["run"]});
  }
  return result;
}

}  // namespace

nlohmann::json encode(const Account& account) {
  nlohmann::json encoded = nlohmann::json::array();
  for (const auto& [window, facts] : account.facts)
    encoded.push_back({window.node, window.address, window.from, window.to, window.against, facts});
  return encoded;
}

Account decodeAccount(const nlohmann::json& encoded, const TestCase& given) {
  Account account;
  for (const nlohmann::json& each : encoded) {
    const WindowId window{each.at(0), each.at(1), each.at(2), each.at(3), Vector{each.at(4).get<u8>()}};
    if (window.node >= given.motes.size() || window.against >= given.motes[window.node].chip().vectorCount())
      throw InputError("the mote or its vector does not exist");
    account.facts[window] = each.at(5);
  }
  return account;
}

nlohmann::json encode(const Candidate& candidate) {
  nlohmann::json encoded = encode(candidate.test);
  encoded.update({{"node", candidate.node},
                  {"from", candidate.from},
                  {"until", candidate.until},
                  {"salt", candidate.salt},
                  {"depth", candidate.depth},
                  {"look_back", candidate.lookBack}});
  return encoded;
}

Candidate decodeCandidate(const nlohmann::json& encoded, const TestCase& given) {
  Candidate candidate{decodeCase(encoded, given), encoded.at("node"), encoded.at("from"),
                      encoded.at("until"),        encoded.at("salt"), encoded.at("depth")};
  candidate.lookBack = encoded.at("look_back");
  if (candidate.node >= given.motes.size()) throw InputError("the mote does not exist");
  return candidate;
}

std::string encode(const RoundShare& share) {
  nlohmann::json results = nlohmann::json::array();
  for (const auto& [index, result] : share.results) results.push_back({index, encode(result)});
  return nlohmann::json{results, share.jobs, share.isDone}.dump();
}

RoundShare joinShares(const std::vector<std::string>& encoded, const TestCase& given) {
  RoundShare all;
  for (const std::string& text : encoded) {
    const nlohmann::json share = nlohmann::json::parse(text);
    for (const nlohmann::json& each : share[0]) all.results[each[0]] = decodeResult(each[1], given);
    all.jobs += share[1].get<std::size_t>();
    all.isDone |= share[2].get<bool>();
  }
  return all;
}

}  // namespace micafuzz
