#pragma once

#include <string>
#include <vector>

#include "host/io/csv.h"
#include "host/io/json.h"
#include "host/report/plot.h"
#include "host/report/sheet.h"

namespace evs {

/// Collects the contents of report.html as data, which the script in host/report/page lays out.
/// Plots and sheets are also written to figures/ as they are added.
class Page {
 public:
  Page(fs::path folder, bool synthetic);

  /// What is added from now on goes under this heading.
  void section(const std::string& title, const std::string& text = "");
  /// The same, but closed until the reader opens it.
  void folded_section(const std::string& title, const std::string& text = "");
  /// The same, with no heading, and laid out to fit the first screen.
  void overview();
  /// A sentence under the finding, which is marked if it tells of trouble.
  void add_notice(const std::string& text, bool is_trouble);
  /// Has the browser load it again every few seconds.
  void keep_fresh() { fresh_ = true; }

  /// A plot with no data is left out, and a file from an earlier analysis is removed.
  void add_plot(const std::string& name, const Plot& plot, const std::string& caption);
  /// `units` holds each tile's row in the table of units, if clicking one should show it.
  void add_sheet(const std::string& name, const Sheet& sheet, const std::string& caption,
                 const std::vector<int>& units = {});
  void add_animation(const std::string& name, const Sheet& sheet, const std::string& caption,
                     const std::vector<int>& units);
  /// Small sheets side by side that link to another page, and have no files of their own.
  void add_thumbnail(const std::vector<Sheet>& sheets, const std::string& caption,
                     const std::string& link);

  /// `links` holds a page for each row to lead to, or nothing.
  void add_table(const Table& table, const std::vector<std::string>& links = {});
  /// The table whose rows show a unit when clicked, and what they show.
  void add_units(const Table& table, Json details);

  /// Menus that plot any measurement against any setting. chooser.js describes the data.
  void add_chooser(Json data);

  void write(const std::string& title, const std::string& finding) const;

 private:
  void add_picture(const std::string& name, const std::string& format, const SheetPicture& picture,
                   const std::string& caption, const std::vector<int>& units);
  void add(Json item) { sections_.back()["items"].push_back(std::move(item)); }

  fs::path folder_;
  bool synthetic_;
  bool fresh_ = false;
  Json notices_ = Json::array();
  Json sections_ = Json::array();
};

/// To four digits, which keeps the page small.
Json rounded(double value);
Json rounded(const std::vector<double>& values);

}  // namespace evs
