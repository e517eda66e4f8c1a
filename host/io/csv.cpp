#include "host/io/csv.h"

#include <fmt/format.h>

#include <cmath>

namespace evs {
namespace {

std::string quote(std::string text, CsvFor reader) {
  if (reader == CsvFor::kSpreadsheets && text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

void append_row(std::string& csv, const std::vector<Cell>& cells, CsvFor reader) {
  for (const Cell& cell : cells) {
    const auto* number = std::get_if<double>(&cell);
    csv += number != nullptr ? format_number(*number) : quote(std::get<std::string>(cell), reader);
    csv += &cell == &cells.back() ? '\n' : ',';
  }
}

}  // namespace

std::string format_number(double value) {
  if (std::isnan(value)) return "";
  if (value == std::floor(value) && std::abs(value) < 1e16) return fmt::format("{:.0f}", value);
  return fmt::format("{:.7g}", value);
}

std::string to_csv(const Table& table, CsvFor reader) {
  std::string csv;
  append_row(csv, {table.columns.begin(), table.columns.end()}, reader);
  for (const auto& row : table.rows) append_row(csv, row, reader);
  return csv;
}

}  // namespace evs
