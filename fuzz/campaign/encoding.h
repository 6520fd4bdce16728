// A campaign's data as JSON, for the ranks of a cluster and for its checkpoint. Cases share the given one's images.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "fuzz/campaign/batch.h"

namespace micafuzz {

nlohmann::json encode(const Account& account);
Account decodeAccount(const nlohmann::json& encoded, const TestCase& given);
nlohmann::json encode(const Candidate& candidate);
// Throws InputError or what nlohmann::json does.
Candidate decodeCandidate(const nlohmann::json& encoded, const TestCase& given);

// What one rank, or all together, did in a round.
struct RoundShare {
  std::map<std::size_t, BatchResult> results;  // by batch
  std::size_t jobs = 0;
  bool isDone = false;
};

std::string encode(const RoundShare& share);
RoundShare joinShares(const std::vector<std::string>& encoded, const TestCase& given);

}  // namespace micafuzz
