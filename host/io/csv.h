#pragma once

#include <cstdint>
#include <string>

#include "evs/table.h"

namespace evs {

/// Whole numbers in full, others to 7 digits, and nothing for NaN.
std::string format_number(double value);

enum class CsvFor : uint8_t { kSpreadsheets, kPrograms };

/// For spreadsheets, text that they would run as a formula gets an apostrophe in front.
std::string to_csv(const Table& table, CsvFor reader = CsvFor::kSpreadsheets);

}  // namespace evs
