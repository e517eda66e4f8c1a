#include "host/report/page.h"

#include <fmt/format.h>

#include "evs/version.h"
#include "host/io/resources.h"
#include "host/report/markup.h"

namespace evs {
namespace {

std::string data_url(std::string_view type, std::string_view bytes) {
  return fmt::format("data:{};base64,{}", type, base64(bytes));
}

Json table_item(const Table& table) {
  Json rows = Json::array();
  for (const auto& cells : table.rows) {
    Json& row = rows.emplace_back(Json::array());
    for (const Cell& cell : cells) {
      const auto* number = std::get_if<double>(&cell);
      row.push_back(number != nullptr ? rounded(*number) : Json(std::get<std::string>(cell)));
    }
  }
  return {{"type", "table"}, {"columns", table.columns}, {"rows", std::move(rows)}};
}

/// JSON in which no text can end the script element that holds it.
std::string inert_json(const Json& json) {
  std::string text;
  for (const char c : dump_json(json)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

std::string_view asset(const char* name) {
  return resources().at(std::string("host/report/page/") + name);
}

}  // namespace

Json rounded(double value) {
  if (!std::isfinite(value)) return nullptr;
  if (value == std::floor(value) && std::abs(value) < 1e16) return static_cast<int64_t>(value);
  return std::strtod(fmt::format("{:.4g}", value).c_str(), nullptr);
}

Json rounded(const std::vector<double>& values) {
  Json all = Json::array();
  for (const double value : values) all.push_back(rounded(value));
  return all;
}

Page::Page(fs::path folder, bool synthetic) : folder_(std::move(folder)), synthetic_(synthetic) {
  fs::create_directories(folder_ / "figures");
}

void Page::section(const std::string& title, const std::string& text) {
  sections_.push_back({{"title", title}, {"text", text}, {"items", Json::array()}});
}

void Page::folded_section(const std::string& title, const std::string& text) {
  section(title, text);
  sections_.back()["folded"] = true;
}

void Page::overview() {
  section("");
  sections_.back()["overview"] = true;
}

void Page::add_notice(const std::string& text, bool is_trouble) {
  notices_.push_back({{"text", text}, {"trouble", is_trouble}});
}

void Page::add_chooser(Json data) {
  data["type"] = "chooser";
  add(std::move(data));
}

void Page::add_plot(const std::string& name, const Plot& plot, const std::string& caption) {
  const std::string file = "figures/" + name + ".svg";
  if (!has_data(plot)) {
    fs::remove(folder_ / file);
    return;
  }
  const std::string svg = to_svg(plot, synthetic_ ? "Learned from synthetic images" : "");
  write_file(folder_ / file, svg);
  add({{"type", "plot"},
       {"source", data_url("image/svg+xml", svg)},
       {"file", file},
       {"caption", caption}});
}

void Page::add_sheet(const std::string& name, const Sheet& sheet, const std::string& caption,
                     const std::vector<int>& units) {
  add_picture(name, "png", draw_sheet(sheet, synthetic_), caption, units);
}

void Page::add_animation(const std::string& name, const Sheet& sheet, const std::string& caption,
                         const std::vector<int>& units) {
  add_picture(name, "gif", draw_animation(sheet, synthetic_), caption, units);
}

void Page::add_picture(const std::string& name, const std::string& format,
                       const SheetPicture& picture, const std::string& caption,
                       const std::vector<int>& units) {
  const std::string file = fmt::format("figures/{}.{}", name, format);
  write_file(folder_ / file, picture.bytes);
  add({{"type", "sheet"},
       {"source", data_url("image/" + format, picture.bytes)},
       {"file", file},
       {"caption", caption},
       {"columns", picture.columns},
       {"pitch", picture.pitch},
       {"units", units}});
}

void Page::add_thumbnail(const std::vector<Sheet>& sheets, const std::string& caption,
                         const std::string& link) {
  Json sources = Json::array();
  for (const Sheet& sheet : sheets) {
    sources.push_back(data_url("image/png", draw_sheet(sheet, false).bytes));
  }
  add({{"type", "thumbnail"}, {"sources", sources}, {"caption", caption}, {"link", link}});
}

void Page::add_table(const Table& table, const std::vector<std::string>& links) {
  Json item = table_item(table);
  item["links"] = links;
  add(std::move(item));
}

void Page::add_units(const Table& table, Json details) {
  Json item = table_item(table);
  item["details"] = std::move(details);
  add(std::move(item));
}

void Page::write(const std::string& title, const std::string& finding) const {
  const Json content{
      {"synthetic", synthetic_}, {"fresh", fresh_}, {"notices", notices_}, {"sections", sections_}};
  write_file(
      folder_ / "report.html",
      fmt::format(fmt::runtime(asset("page.html")), fmt::arg("title", escape_markup(title)),
                  fmt::arg("finding", escape_markup(finding)), fmt::arg("version", kVersion),
                  fmt::arg("content", inert_json(content)), fmt::arg("style", asset("page.css")),
                  fmt::arg("unit_script", asset("unit.js")),
                  fmt::arg("chooser_script", asset("chooser.js")),
                  fmt::arg("page_script", asset("page.js"))));
}

}  // namespace evs
