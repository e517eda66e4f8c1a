#pragma once

// Images, patches and signals in files of arrays. These throw InputError with the cause alone.

#include <map>

#include "host/data/contents.h"
#include "host/io/axes.h"
#include "host/io/pictures/image_stack.h"

namespace evs {

/// A variable, with the axes of each of its arrays.
struct ImageArray {
  Variable variable;
  std::vector<Axes> axes;

  [[nodiscard]] int64_t count() const;
};

/// Whether its shape could be that of one or more scenes, and not just of a table.
bool could_hold_scenes(const Variable& variable);

/// Of such a variable: whether it holds masks or segmentations. It unpacks the variable.
bool holds_label_maps(const Variable& variable);

/// Chooses among a file's variables, and finds their axes. Files of the same form get the same
/// answer.
class ArrayChooser {
 public:
  /// `alone` says that --data names just one file, which may then hold patches or signals.
  ArrayChooser(const Reading& reading, bool alone) : reading_(reading), alone_(alone) {}

  std::vector<ImageArray> choose(const std::vector<Variable>& variables);

 private:
  std::vector<Variable> likeliest(std::vector<Variable> variables);
  Axes axes_of(const Variable& variable, size_t member);
  bool shows_scenes(const Variable& variable);

  const Reading& reading_;
  bool alone_;
  std::map<std::string, std::string> chosen_;               ///< a name, by the file's listing
  std::map<std::pair<std::string, Shape>, Axes> inferred_;  ///< by name and shape
};

/// Whether an array that is all of --data holds ready patches or signals, and not images to cut.
bool is_ready(const ImageArray& array, const Reading& reading);

ImageStack open_images(const fs::path& path, const ImageArray& array, const Reading& reading);

}  // namespace evs
