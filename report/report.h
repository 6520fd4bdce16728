// A campaign's folder: report.json, the cases that it names, and the checkpoint; see docs/formats.md.
// Throws InputError.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fuzz/campaign/campaign_file.h"
#include "fuzz/campaign/resumption.h"
#include "fuzz/campaign/verdict.h"
#include "sched/files/folder_lock.h"

namespace micafuzz {

class Report {
 public:
  using Entry = StoredFinding;

  // Takes the folder for itself, and checks that it can be written, so that no campaign runs in vain.
  Report(std::filesystem::path folder, const CampaignOptions& options);

  // Whether a campaign in that folder has, or may come to have, this file.
  static bool keeps(const std::filesystem::path& folder, const std::filesystem::path& file);

  // Comes first. Unless it gives a campaign to go on with, the folder's report starts afresh.
  Beginning begin(Resume resume);
  void restore(std::size_t index, const Entry& entry) { entries_[index] = entry; }
  // Each writes at once: a campaign that is killed keeps what it has found.
  void add(std::size_t index, const Finding& finding, const CampaignStatus& status);
  void save(const Checkpoint& checkpoint, const CampaignStatus& status, bool isFinished) const;

  // In the order in which they were found. A warning is left out where a failure names the same variable.
  std::vector<const Entry*> entries(Severity severity) const;
  // One for each entry, and one for the search itself unless it has nothing to add to the failures.
  std::vector<Verdict> verdicts(const CampaignStatus& status) const;
  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::string unusedCaseName(const std::string& subfolder);
  void update(const CampaignStatus& status) const;

  std::filesystem::path folder_;
  FolderLock lock_;
  const CampaignOptions& options_;
  SearchSettings settings_;
  std::map<std::size_t, Entry> entries_;
  std::map<std::string, unsigned> lastNumbers_;
};

}  // namespace micafuzz
