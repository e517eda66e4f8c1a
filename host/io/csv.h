#pragma once

#include <string>
#include <variant>
#include <vector>

namespace evs {

/// A number, or text. NaN stands for "not defined".
using Cell = std::variant<double, std::string>;

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

/// Whole numbers in full, others to 7 digits, and nothing for NaN.
std::string format_number(double value);

/// Text that a spreadsheet would run as a formula gets an apostrophe in front.
std::string to_csv(const Table& table);

}  // namespace evs
