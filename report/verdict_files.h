// The files that CI services read. Both throw InputError.
#pragma once

#include <filesystem>

#include "fuzz/campaign/verdict.h"

namespace micafuzz {

void writeJunitFile(const std::filesystem::path& path, const std::string& suiteName,
                    const std::vector<Verdict>& verdicts);
void writeSarifFile(const std::filesystem::path& path, const std::vector<Verdict>& verdicts,
                    std::string_view toolVersion);

}  // namespace micafuzz
