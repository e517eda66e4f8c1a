// From the paths that --data names to their contents.

#include <fmt/format.h>

#include <set>

#include "evs/run.h"
#include "host/io/image_arrays.h"
#include "host/io/input.h"
#include "host/io/npy.h"
#include "host/io/pictures/light.h"
#include "host/io/search.h"

namespace evs {
namespace {

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Files of one format, or variables of one name and form.
struct Group {
  std::string key;
  std::string first;   ///< the first one, in words
  std::string plural;  ///< what follows their number, if there are several
  std::string form;    ///< what follows the number of images
  int files = 0;
  int64_t images = 0;
};

class Collector {
 public:
  Collector(const Reading& reading, bool alone)
      : reading_(reading), alone_(alone), chooser_(reading, alone) {}

  void add(const Input& input) {
    const fs::path path = input.name;
    if (input.array) return naming_the_file(path, [&] { add_arrays(input); });
    if (!fs::is_directory(path)) return add_file({path, kind_of_file(path)});
    found_.has_folders = true;
    for (const DataFile& file : search_folder(path, reading_, passed_)) add_file(file);
  }

  Contents finish() {
    for (const Group& group : groups_) {
      found_.account.push_back(fmt::format(
          "Read {} as {}{}",
          group.files == 1 ? group.first : fmt::format("{} {}", group.files, group.plural),
          counted(group.images, "image"), group.form));
    }
    if (!doubt_.empty()) found_.account.push_back(doubt_);
    if (!unused_.empty()) found_.account.push_back(unused_);
    std::ranges::move(passed_.sentences(), std::back_inserter(found_.account));
    found_.as_formerly = reading_.as_formerly;
    found_.open_images = [stacks =
                              std::make_shared<const std::vector<ImageStack>>(std::move(stacks_))] {
      return [stacks, unpacked = std::make_shared<UnpackedFiles>()](int group, int page,
                                                                    const DataSettings& settings) {
        const ImageStack& stack = (*stacks)[group];
        return naming_the_file(stack.path, [&] {
          return light_of(stack.read(page, *unpacked), settings.transfer,
                          colour_count(settings.colour));
        });
      };
    };
    return std::move(found_);
  }

 private:
  void add_file(const DataFile& file) {
    naming_the_file(file.path, [&] {
      if (holds_arrays(file.kind)) return add_arrays({file.path});
      ImageStack stack = open_pictures(file.path, file.kind, reading_.as_formerly);
      if (reading_.as_formerly) read_as_formerly(stack, file.kind);
      const std::string format = name_of(file.kind);
      add_stack(std::move(stack),
                {format, fmt::format("the {} file {}", format, file.path.filename().string()),
                 format + " files"});
    });
  }

  /// Version 0.1.0 read no colour tags, and did not turn a PNG.
  static void read_as_formerly(ImageStack& stack, FileKind kind) {
    stack.read = [read = stack.read, kind](int page, UnpackedFiles& unpacked) {
      Picture picture = read(page, unpacked);
      picture.tags = {};
      if (kind == FileKind::kPng) picture.orientation = 1;
      return picture;
    };
  }

  void add_stack(ImageStack stack, const Group& like) {
    auto group = std::ranges::find(groups_, like.key, &Group::key);
    if (group == groups_.end()) group = groups_.insert(group, like);
    ++group->files;
    group->images += stack.count;
    found_.kind = DataKind::kImages;
    found_.groups.push_back({stack.path.string(), stack.count});
    stacks_.push_back(std::move(stack));
  }

  void add_arrays(const Input& input) {
    const fs::path path = input.name;
    std::vector<Variable> variables = input.variables();
    const std::vector<ImageArray> arrays = chooser_.choose(variables);
    const std::string file = path.filename().string();
    found_.has_arrays = true;
    found_.has_variables = found_.has_variables || !arrays.front().variable.name.empty();
    found_.is_one_array_file = alone_;
    std::set<std::string> used;
    for (const ImageArray& array : arrays) {
      used.insert(array.variable.name);
      const std::string first = input.describe(array.variable);
      const Axes& axes = array.axes.front();
      if (doubt_.empty() && !axes.doubt.empty())
        doubt_ = fmt::format("Warning: {} may be misread: {}", first, axes.doubt);
      if (alone_ && arrays.size() == 1 && is_ready(array, reading_)) {
        add_rows(input, array, first);
        continue;
      }
      add_stack(
          open_images(path, array, reading_),
          {axes.letters, first, "arrays, such as " + first + ",",
           fmt::format("{} of {} x {} pixels{} (data.axes={})",
                       array.axes.size() > 1 || !alone_ ? ", the first" : "", axes.width(),
                       axes.height(), axes.size('c') >= 3 ? " in colour" : "", axes.letters)});
    }
    std::erase_if(variables, [&](auto& v) { return used.contains(v.name); });
    if (!unused_.empty() || variables.empty()) return;
    unused_ = fmt::format("Passed over {} in {}: {} (data.variable chooses)",
                          counted(std::ssize(variables), "other array"), file, describe(variables));
  }

  void add_rows(const Input& input, const ImageArray& array, const std::string& name) {
    const Axes& axes = array.axes.front();
    found_.kind = DataKind::kPatches;
    found_.name = input.array ? input.name : fs::absolute(input.name).string();
    const auto rows = [array] {
      return rows_of(array.variable.load().front(), array.axes.front(), array.variable.order);
    };
    found_.rows = [rows, file = found_.name] {
      return naming_the_file(file, [&] { return finite_values(rows()); });
    };
    // A file's own bytes are not used so, since it may be overwritten during training.
    if (const auto in_place = input.array ? rows().in_place() : std::nullopt) {
      found_.rows_in_place = [all = *in_place, file = found_.name] {
        naming_the_file(file, [&] { require_finite(all); });
        return all;
      };
    }
    const int64_t count = axes.size('n');
    found_.row_count = count;
    found_.row_shape = axes.of_row();
    if (axes.are_signals()) {
      found_.account.push_back(fmt::format("Read {} as {} of {} (data.axes={})", name,
                                           counted(count, "sample"),
                                           counted(axes.size('c'), "channel"), axes.letters));
      return;
    }
    std::string whole = axes.letters;
    std::ranges::replace(whole, 't', 'n');
    const auto [frames, colours] = std::pair(found_.row_shape.frames, found_.row_shape.colours);
    const std::string other = axes.has('p')
                                  ? fmt::format("data.axes={} takes them as channels",
                                                axes.letters[0] == 'p' ? "cn" : "nc")
                                  : fmt::format("data.axes={} takes them as whole images", whole);
    found_.account.push_back(
        fmt::format("Read {} as {} ready {} of {} x {} pixels{}{} ({})", name, count,
                    frames > 1 ? fmt::format("clips of {} frames", frames) : "patches",
                    axes.width(), axes.height(), colours > 1 ? " in colour" : "",
                    axes.has('p') && array.variable.order == Order::kColumnMajor
                        ? ", each flattened column by column"
                        : "",
                    other));
    found_.sample = rows().spaced(0, 2048).to_array();
    found_.appearance = appearance_of(found_.sample);
  }

  const Reading& reading_;
  bool alone_;
  ArrayChooser chooser_;
  PassedOver passed_;
  std::vector<Group> groups_;
  std::string unused_;  ///< the first file's other variables
  std::string doubt_;   ///< the first
  std::vector<ImageStack> stacks_;
  Contents found_;
};

}  // namespace

Data open_inputs(const std::vector<Input>& inputs, Defaults defaults) {
  std::vector<std::string> absolute;
  for (const auto& [path, array, label] : inputs) {
    if (array) continue;
    if (!fs::is_directory(path)) open_for_reading(path);
    absolute.push_back(fs::absolute(path).string());
  }
  const auto read = [inputs](const Reading& reading) {
    Collector collector(
        reading, inputs.size() == 1 && (inputs[0].array || !fs::is_directory(inputs[0].name)));
    for (const Input& input : inputs) collector.add(input);
    return collector.finish();
  };
  return {read, absolute, defaults};
}

Data open_data(const std::vector<std::string>& paths, Defaults defaults) {
  return open_inputs(inputs_at(paths), defaults);
}

}  // namespace evs
