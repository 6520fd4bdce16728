// report.html: one page with a campaign's findings and coverage. It has no scripts and loads nothing.
#pragma once

#include "report/report.h"

namespace micafuzz {

// `program` is the name by which micafuzz was called. Throws InputError.
void writeHtmlReport(const Report& report, const CampaignOptions& options, const CampaignStatus& status,
                     const Checkpoint& checkpoint, std::string_view program);

}  // namespace micafuzz
