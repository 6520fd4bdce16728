// The cases that a campaign starts from, beside the given one.
#pragma once

#include <filesystem>

#include "fuzz/campaign/options.h"

namespace micafuzz {

// From a case or scenario, or from a folder of them. Throws InputError.
std::vector<TestCase> readSeedCases(const std::filesystem::path& place, const TestCase& given);

// Until then the seed's run is that of the case which it was read for.
Cycle firstDifference(const TestCase& seed, const TestCase& given);

// Whether it has any on a serial line or on the air.
bool hasMessages(const TestCase& test);

// Call it once, when the case and the seeds are there. If `mutatesMessages` is set, the given case becomes the first
// seed, and loses its messages. A seed that says something else on one of its lines sets that.
void settleSeeds(CampaignOptions& options);

// If the specification has tests, the first with that text in its name becomes the given case, and the others seeds.
// Throws InputError.
void takeTests(CampaignOptions& options, std::string_view chosen);

}  // namespace micafuzz
