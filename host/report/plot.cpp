#include "host/report/plot.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>

#include "host/report/markup.h"
#include "host/report/scale.h"

namespace evs {
namespace {

constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                              "#56b4e9", "#d55e00", "#000000"};
constexpr std::array kDashes{"none", "6 3", "2 2", "8 2 2 2"};
/// A circle, a square, a triangle and a diamond, each from its centre.
constexpr std::array kMarkers{"m-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
                              "m-2.2-2.2h4.4v4.4h-4.4z", "m0-3l3 5h-6z", "m0-3l3 3-3 3-3-3z"};

constexpr double kTop = 34;
constexpr double kLetter = 6.6;  // about the width of one
constexpr double kLegendRow = 18;

std::vector<double> coordinates(const Plot& plot, double Point::* which) {
  std::vector<double> all;
  for (const Series& series : plot.series) {
    for (const Path& path : series.paths) {
      for (const Point& point : path) all.push_back(point.*which);
    }
    if (series.mark == Mark::kBars && which == &Point::y) all.push_back(0);
  }
  return all;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  return boost::split(lines, text, [](char c) { return c == '\n'; });
}

double text_width(const std::string& text) {
  const auto letters = [](const std::string& line) {
    return std::ranges::count_if(line, [](unsigned char c) { return (c & 0xC0U) != 0x80; });
  };
  return kLetter * static_cast<double>(letters(std::ranges::max(lines_of(text), {}, letters)));
}

double left_margin(const Axis& y) {
  double widest = 32;
  for (const std::string& name : y.categories) widest = std::max(widest, text_width(name));
  return widest + 30;
}

bool has_own_colour(const Series& series) {
  return series.mark == Mark::kLine || series.mark == Mark::kOutline ||
         series.mark == Mark::kPoints || series.mark == Mark::kBars;
}

class Drawing {
 public:
  explicit Drawing(const Plot& plot)
      : plot_(plot),
        left_(left_margin(plot.y)),
        right_(left_ + (plot.square ? 300 : std::max(400.0, category_room()))),
        bottom_(kTop + (plot.square ? 300 : 240)),
        x_(plot.x, coordinates(plot, &Point::x), left_, right_),
        y_(plot.y, coordinates(plot, &Point::y), bottom_, kTop) {}

  std::string finish(const std::string& stamp) {
    text({left_, 20}, plot_.title, R"(font-size="13" font-weight="bold")");
    widest_ = left_ + 1.08 * text_width(plot_.title);
    draw_y_axis();
    double below = draw_x_axis();
    add(R"svg(<g clip-path="url(#frame)">)svg");
    for (const Series& series : plot_.series) draw(series);
    add(R"(</g><rect {} fill="none" stroke="#444"/>)", frame());
    below = draw_legend(below);
    if (!stamp.empty()) text({left_, below += kLegendRow}, stamp, R"(fill="#b3261e")");
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
        R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" font-size="12">)"
        R"(<clipPath id="frame"><rect {2}/></clipPath>)"
        R"(<rect width="100%" height="100%" fill="white"/>{3}</svg>)"
        "\n",
        std::max(right_, widest_) + 20, below + 12, frame(), body_);
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    body_ += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void text(Point at, const std::string& words, const std::string& attributes = "") {
    add(R"(<text x="{:.1f}" y="{:.1f}" {}>{}</text>)", at.x, at.y, attributes,
        escape_markup(words));
    if (!attributes.contains("anchor")) {
      widest_ = std::max(widest_, at.x + text_width(words));
    }
  }

  [[nodiscard]] double category_room() const {
    const auto bars = std::ranges::count(plot_.series, Mark::kBars, &Series::mark);
    return static_cast<double>(plot_.x.categories.size()) * (12 + 9 * static_cast<double>(bars));
  }

  [[nodiscard]] std::string frame() const {
    return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", left_, kTop, right_ - left_,
                       bottom_ - kTop);
  }

  void draw_y_axis() {
    for (const Tick& tick : y_.ticks()) {
      add(R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/>)", left_ - 4, y_(tick.value), right_);
      text({left_ - 7, y_(tick.value) + 4}, tick.label, R"(text-anchor="end")");
    }
    text({-(kTop + bottom_) / 2, 16}, plot_.y.label,
         R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  }

  /// Returns how far down it reaches. Labels that would overlap stand upright.
  double draw_x_axis() {
    const std::vector<Tick> ticks = x_.ticks();
    double widest = 0;
    for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label));
    const bool upright = widest * static_cast<double>(ticks.size()) > right_ - left_;
    for (const Tick& tick : ticks) {
      const double x = x_(tick.value);
      add(R"(<path d="M{:.1f} {}v4" stroke="#444"/>)", x, bottom_);
      if (upright) {
        text({-bottom_ - 8, x + 4}, tick.label,
             R"svg(text-anchor="end" transform="rotate(-90)")svg");
      } else {
        const std::vector<std::string> lines = lines_of(tick.label);
        for (double y = bottom_ + 3; const std::string& line : lines)
          text({x, y += 14}, line, R"(text-anchor="middle")");
      }
    }
    const double below = bottom_ + 24 + (upright ? widest : 12);
    const double room = right_ - left_ - text_width(plot_.x.label);
    if (room < 0) {
      text({left_, below}, plot_.x.label);
    } else {
      text({(left_ + right_) / 2, below}, plot_.x.label, R"(text-anchor="middle")");
    }
    return below;
  }

  double draw_legend(double below) {
    if (!plot_.legend.empty()) text({left_, below += kLegendRow + 2}, plot_.legend + ":");
    double x = INFINITY;
    for (const Series& series : plot_.series) {
      if (series.label.empty()) continue;
      if (x + 26 + text_width(series.label) > right_ + 20) {
        x = left_;
        below += kLegendRow + 2;
      }
      std::string key = fmt::format("M{:.1f} {:.1f}", x + 10, below - 4);
      const bool stroke = series.mark == Mark::kLine || series.mark == Mark::kLevels;
      if (stroke) key += "m-10 0h20";
      if (series.mark == Mark::kPoints) key += kMarkers[style_of(series) % kMarkers.size()];
      if (!stroke && series.mark != Mark::kPoints) key += "m-6-5h12v10h-12z";
      add(R"(<path d="{}" {}/>)", key, paint(series, 0.5));
      text({x + 24, below}, series.label);
      x += 36 + text_width(series.label);
    }
    return below;
  }

  /// Its place among the series that have a colour of their own, or that of the last such series.
  [[nodiscard]] size_t style_of(const Series& series) const {
    return std::max<ptrdiff_t>(std::count_if(plot_.series.data(), &series + 1, has_own_colour) - 1,
                               0);
  }

  [[nodiscard]] std::string paint(const Series& series, double weight) const {
    const char* colour = kColours[style_of(series) % kColours.size()];
    switch (series.mark) {
      case Mark::kLine:
        return fmt::format(R"(fill="none" stroke="{}" stroke-width="1.6" stroke-dasharray="{}")",
                           colour, kDashes[style_of(series) % kDashes.size()]);
      case Mark::kOutline:
        return fmt::format(R"(fill="{0}" fill-opacity="0.15" stroke="{0}")", colour);
      case Mark::kRanges:
        return R"(fill="none" stroke="black")";
      case Mark::kShaded:
        return fmt::format(R"(fill="black" fill-opacity="{:.2f}")", 0.06 + 0.44 * weight);
      case Mark::kLevels: {
        const auto earlier =
            std::ranges::count(plot_.series.data(), &series, Mark::kLevels, &Series::mark);
        return fmt::format(R"(fill="none" stroke="#222" stroke-width="1.4" stroke-dasharray="{}")",
                           kDashes[earlier % kDashes.size()]);
      }
      case Mark::kDots:
        return fmt::format(R"(fill="{}" fill-opacity="0.6")", colour);
      case Mark::kCells:
        return fmt::format(R"(fill="{}" fill-opacity="{:.2f}" stroke="white")", colour,
                           0.05 + 0.65 * weight);
      default:
        return fmt::format(R"(fill="{}")", colour);
    }
  }

  /// The left edge of a series' bar, relative to its x, and its width.
  [[nodiscard]] std::pair<double, double> bar_slot(const Series& series) const {
    double room = std::abs(x_(plot_.x.categories.empty() ? x_.axis().high : 0) -
                           x_(plot_.x.categories.empty() ? x_.axis().low : 1));
    double bars = 0;
    double place = 0;
    for (const Series& other : plot_.series) {
      if (other.mark != Mark::kBars) continue;
      if (&other <= &series) place = bars;
      ++bars;
      if (!plot_.x.categories.empty()) continue;
      const Path& path = other.paths.front();
      for (size_t i = 1; i < path.size(); ++i)
        room = std::min(room, x_(path[i].x) - x_(path[i - 1].x));
    }
    const double width = 0.84 * room / bars;
    return {(place - bars / 2) * width, width};
  }

  [[nodiscard]] std::string outline_of(const Series& series, const Path& path) const {
    const auto [left, width] = bar_slot(series);
    if (series.mark == Mark::kRanges) {
      return fmt::format("M{:.1f} {:.1f}h5m-2.5 0V{:.1f}m-2.5 0h5",
                         x_(path[0].x) + left + width / 2 - 2.5, y_(path[0].y), y_(path[1].y));
    }
    if (series.mark == Mark::kShaded || series.mark == Mark::kCells) {
      return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", x_(path[0].x), y_(path[0].y),
                         x_(path[1].x), y_(path[1].y));
    }
    std::string d;
    for (const Point& p : path) {
      if (series.mark == Mark::kBars) {
        d += fmt::format("M{:.1f} {:.1f}h{:.1f}V{:.1f}h-{:.1f}z", x_(p.x) + left, y_(p.y), width,
                         y_(0), width);
      } else if (series.mark == Mark::kLevels) {
        d += fmt::format("M{:.1f} {:.1f}H{:.1f}", x_(p.x - 0.46), y_(p.y), x_(p.x + 0.46));
      } else if (series.mark == Mark::kPoints || series.mark == Mark::kDots) {
        d += fmt::format("M{:.1f} {:.1f}{}", x_(p.x), y_(p.y),
                         kMarkers[style_of(series) % kMarkers.size()]);
      } else {
        d += fmt::format("{}{:.1f} {:.1f}", d.empty() ? 'M' : 'L', x_(p.x), y_(p.y));
      }
    }
    return series.mark == Mark::kOutline ? d + "z" : d;
  }

  void draw(const Series& series) {
    for (size_t i = 0; i < series.paths.size(); ++i) {
      if (series.paths[i].empty()) continue;
      if (series.mark != Mark::kTexts) {
        add(R"(<path d="{}" {}/>)", outline_of(series, series.paths[i]),
            paint(series, series.weights.empty() ? 1 : series.weights[i]));
      }
      if (!series.texts.empty()) draw_text(series, series.paths[i], series.texts[i]);
    }
  }

  void draw_text(const Series& series, const Path& path, const std::string& words) {
    if (series.mark == Mark::kCells) {
      return text({x_((path[0].x + path[1].x) / 2), y_((path[0].y + path[1].y) / 2) + 4}, words,
                  R"(text-anchor="middle")");
    }
    const auto [left, width] = bar_slot(series);
    text({4 - y_(path[0].y), x_(path[0].x) + left + width / 2 + 3.5}, words,
         R"svg(text-anchor="start" font-size="10" fill="#555" transform="rotate(-90)")svg");
  }

  const Plot& plot_;
  double left_;
  double right_;
  double bottom_;
  Scale x_;
  Scale y_;
  double widest_ = 0;
  std::string body_;
};

}  // namespace

Path path_of(const std::vector<double>& x, const std::vector<double>& y) {
  Path path;
  for (size_t i = 0; i < y.size(); ++i) {
    if (std::isfinite(x[i]) && std::isfinite(y[i])) path.push_back({x[i], y[i]});
  }
  return path;
}

Series backdrop(const std::string& label, const Bins& bins, const Values& shares) {
  Series series{label, Mark::kShaded};
  for (int i = 0; i < bins.count; ++i) {
    series.paths.push_back({{bins.edge(i), 0}, {bins.edge(i + 1), shares[i]}});
    series.weights.push_back(0.3);
  }
  return series;
}

void add_bars(Plot& plot, const std::string& label, const Values& heights) {
  Series bars{label, Mark::kBars, {{}}};
  Series gaps{"", Mark::kTexts};
  for (double x = 0; const double height : heights) {
    if (std::isfinite(height)) {
      bars.paths[0].push_back({x, height});
    } else {
      gaps.paths.push_back({{x, 0}});
      gaps.texts.emplace_back("not defined");
    }
    if (height < 0) plot.y.low = NAN;
    ++x;
  }
  plot.series.insert(plot.series.end(), {bars, gaps});
}

bool has_data(const Plot& plot) {
  return std::ranges::any_of(plot.series, [](const Series& series) {
    return series.mark != Mark::kShaded && series.mark != Mark::kTexts &&
           std::ranges::any_of(series.paths, [](const Path& path) { return !path.empty(); });
  });
}

std::string to_svg(const Plot& plot, const std::string& stamp) {
  return Drawing(plot).finish(stamp);
}

}  // namespace evs
