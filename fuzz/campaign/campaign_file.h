// The part of a campaign's folder from which it resumes; see docs/formats.md. All throw InputError.
#pragma once

#include <filesystem>

#include "fuzz/campaign/campaign.h"

namespace micafuzz {

// What decides a campaign's result, beside its case.
struct SearchSettings {
  std::string strategy;
  u64 seed = 0;
  std::set<std::string> suppressions;
  u32 seedCases = 0;  // a checksum
  bool mutatesMessages = false;
  u64 pinRate = 0;  // 0 for the default
};

SearchSettings settingsOf(const CampaignOptions& options);

struct StoredCampaign {
  CaseFile given;  // with the level that the campaign assumed
  Checkpoint checkpoint;
  bool isFinished = false;
  std::optional<SearchSettings> settings{};  // timing model 1 has none
  int timingModel = kTimingModel;
};

void removeCheckpoint(const std::filesystem::path& folder);
// The folder must have no checkpoint.
void writeCampaignInputs(const std::filesystem::path& folder, const CampaignOptions& options);
void writeCheckpoint(const std::filesystem::path& folder, const SearchSettings& settings, const Checkpoint& checkpoint,
                     bool isFinished);
// Nothing if the folder holds no campaign.
std::optional<StoredCampaign> readCampaign(const std::filesystem::path& folder);
// By the contents of the files.
bool hasSameFirmware(const TestCase& one, const TestCase& other);
// Such as "another seed". Nothing if all that it has stored is the same.
std::optional<std::string> differenceOf(const StoredCampaign& stored, const CampaignOptions& options);

// For the other ranks of a cluster, which may not see the folder.
std::string encode(const Checkpoint& checkpoint);
Checkpoint decodeCheckpoint(const std::string& text, const TestCase& given);

}  // namespace micafuzz
