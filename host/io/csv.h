#pragma once

#include <string>

#include "evs/table.h"

namespace evs {

/// Whole numbers in full, others to 7 digits, and nothing for NaN.
std::string format_number(double value);

/// Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string to_csv(const Table& table);

}  // namespace evs
