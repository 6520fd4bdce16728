// How coverage grew with the runs.
#pragma once

#include "fuzz/campaign/campaign.h"

namespace micafuzz {

std::string historyFigure(const std::vector<Checkpoint::Sample>& history, const CampaignStatus& status);

}  // namespace micafuzz
