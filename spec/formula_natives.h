// Formulas as the conditions and effects of a model.
#pragma once

#include "spec/formula.h"
#include "spec/sandbox.h"

namespace micafuzz {

// Of a Boolean, a whole number or a text. Throws InputError.
Formula constantOf(const Json& value);

void addFormulaNatives(Natives& natives);

}  // namespace micafuzz
