#include "host/runs/encoding.h"

#include <fmt/format.h>

#include "evs/run.h"
#include "host/data/image_set.h"
#include "host/data/ready_patches.h"
#include "host/io/axes.h"
#include "host/io/npy.h"
#include "host/io/structure.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

/// For a model of clips or of colour. A clip may still have the frame that the model predicts.
std::optional<Axes> axes_with_planes(const Shape& shape, const DataSettings& data) {
  for (const InputShape& sample : {data.input(), data.are_clips() ? data.shape() : data.input()}) {
    const std::string frames = sample.frames > 1 ? "nt" : "n";
    for (const char* frame : sample.colours > 1 ? std::vector{"chw", "hwc"} : std::vector{"hw"}) {
      for (const std::string& letters : {frames + frame, frames.substr(1) + frame}) {
        Axes axes{letters, shape};
        if (letters.size() == shape.size() && axes.of_row() == sample) return axes;
      }
    }
  }
  if (shape.size() == 2 && shape[1] == data.input().size()) return Axes{"nc", shape};
  return std::nullopt;
}

/// The model's size tells which axis is which. There are none if it is not a set of its inputs.
std::optional<Axes> input_axes(const Shape& shape, const Config& config) {
  const InputShape input = input_shape(config);
  if (input.planes() > 1) return axes_with_planes(shape, DataSettings{config});
  const bool signals = !input.is_image();
  const int64_t side = DataSettings{config}.patch_size;
  const std::string said = Reading(config).axes;
  if (shape.size() == 2 && shape[0] == input.size() && shape[1] == shape[0] &&
      (said == "cn" || said == "pn"))
    return Axes{said, shape};
  if (shape == Shape{input.size()}) return Axes{signals ? "c" : "p", shape};
  if (shape.size() == 2 && shape[1] == input.size()) return Axes{signals ? "nc" : "np", shape};
  if (shape.size() == 2 && shape[0] == input.size()) return Axes{signals ? "cn" : "pn", shape};
  if (shape == Shape{side, side} && !signals) return Axes{"hw", shape};
  if (shape.size() == 3 && shape[1] == side && shape[2] == side) return Axes{"nhw", shape};
  if (shape.size() == 3 && shape[0] == side && shape[1] == side) return Axes{"hwn", shape};
  if (shape.size() == 4 && shape[1] == 1 && shape[2] == side && shape[3] == side)
    return Axes{"nchw", shape};
  return signals ? std::nullopt : axes_with_planes(shape, DataSettings{config});
}

[[noreturn]] void refuse_shape(const Shape& shape, const InputShape& wanted) {
  if (wanted.planes() > 1) {
    throw InputError(fmt::format(
        "it has the shape {}, but the run takes {}{}", format_shape(shape), format_rows(wanted),
        wanted.frames > 1 ? "" : ". If it is one whole picture, add --picture"));
  }
  const bool square = shape.size() == 3 && shape[1] == shape[2];
  const std::string cause =
      shape.size() == 2 || square
          ? fmt::format("the run learned from inputs of {} values each, but these have {}",
                        wanted.size(), square ? shape[1] * shape[2] : shape[1])
          : fmt::format("it has the shape {}, but patches must be [count, n, n] or [count, n*n]",
                        format_shape(shape));
  throw InputError(cause +
                   (wanted.is_image() ? ". If it is one whole picture, add --picture" : ""));
}

Variable only_array(const Input& input, const Config& config) {
  const int size = input_shape(config).size();
  const std::vector<Variable> all = input.variables();
  std::vector<Variable> found = variables_named(all, Reading(config).variable);
  if (found.empty()) found = all;
  if (found.size() > 1) {
    std::erase_if(found, [&](const Variable& v) {
      return std::fmod(v.values(), size) != 0 || v.values() == size;
    });
  }
  if (found.size() != 1 || found[0].shapes.size() != 1)
    throw InputError("it must hold just one array of inputs, but holds " + describe(all));
  if (!found[0].flaw.empty()) throw InputError("it " + found[0].flaw);
  return found[0];
}

/// Scenes are smooth both ways. A table of patches is not, from one patch to the next.
bool looks_like_picture(const Variable& variable) {
  constexpr int kLeastSide = 32;
  constexpr int kMostSide = 16384;
  const Shape& shape = variable.shapes[0];
  const bool coloured = shape.size() == 3 && (shape[2] == 3 || shape[2] == 4);
  if ((shape.size() != 2 && !coloured) || std::min(shape[0], shape[1]) < kLeastSide ||
      std::max(shape[0], shape[1]) > kMostSide)
    return false;
  const ArrayView plane = variable.preview().permuted({0, 1});
  return slice_correlation(plane, 0) > 0.4 && slice_correlation(plane, 1) > 0.4;
}

/// Flattened patches jump at the end of each of their lines, and a picture's rows do not.
bool has_seams(const Array& patches) {
  const int64_t side = patches.shape[1];
  double across = 0;
  double within = 0;
  for (int i = 0; i < patches.rows(); ++i) {
    const auto pixels = patches.row(i);
    for (int64_t at = 1; at < std::ssize(pixels); ++at)
      (at % side == 0 ? across : within) += std::pow(pixels[at] - pixels[at - 1], 2);
  }
  return across * static_cast<double>(side) > 2 * within;
}

/// A .npy is mapped anew for each block, and an HDF5 array is read in parts, so that neither ever
/// takes more memory than a block does. Other formats can only be unpacked whole.
RowSource rows_in(const Variable& variable, const Axes& axes, const std::string& name, int values) {
  const int counted = static_cast<int>(axes.letters.find('n'));
  const bool in_parts = variable.load_part && counted >= 0;
  auto load = variable.load;
  if (!variable.name.empty() && !in_parts) load = [whole = load()] { return whole; };
  const auto block = [=](int64_t first, int64_t count) {
    if (in_parts) return rows_of(variable.load_part(counted, first, count), axes, variable.order);
    return rows_of(load().front(), axes, variable.order).slice(0, first, count);
  };
  const auto read = [=](int64_t first, int64_t count, int64_t step) {
    const int64_t at_once = std::max<int64_t>(1, 8192 / step);
    Array rows({count, values});
    for (int64_t done = 0; done < count; done += at_once) {
      const int64_t taken = std::min(at_once, count - done);
      const Array part =
          block(first + done * step, (taken - 1) * step + 1).slice(0, 0, taken, step).to_array();
      for (int64_t i = 0; i < taken; ++i)
        std::copy_n(part.row(i).begin(), values, rows.row(done + i).begin());
    }
    require_finite(rows, first, step);
    return rows;
  };
  return {axes.size('n'), values, [=](int64_t first, int64_t count, int64_t step) {
            return naming_the_file(name, [&] { return read(first, count, step); });
          }};
}

OpenInput open_picture(const Input& input, const Summary& run, Preparation preparation) {
  Config config = run.config;
  if (!input_shape(config).is_image())
    throw InputError("the run learned from signals, and cannot encode a picture");
  if (input_shape(config).frames > 1) {
    throw InputError(
        "the run learned from clips, and cannot encode a picture. `evs_cuda patches` cuts "
        "clips from pictures or movies");
  }
  if (data_kind(config) == DataKind::kPatches && preparation == Preparation::kChecked) {
    throw InputError(
        "the run learned from ready patches, so it does not know how to prepare a picture. Prepare "
        "it as "
        "you did their images, and add --as-is");
  }
  // These said which of the training files to read, and how.
  for (const char* key : {"data.files", "data.variable", "data.axes"}) config.replace(key, "");
  config.replace("data.npy", "frames");
  config.replace("data.frames", 1.0);
  config.replace("data.sequence", "singly");
  if (data_kind(config) == DataKind::kPatches) {
    // It is prepared already, and in the run's own colours.
    if (input_shape(config).colours > 1) config.replace("data.colour", "rgb");
    config.replace("data.white_balance", false);
    config.replace("data.colour_whitening", 0.0);
  }
  const DataSettings settings{config};
  const Data data = open_inputs({input});
  const bool is_array = input.array || holds_arrays(kind_of_file(input.name));
  const std::vector<Variable> arrays = is_array ? input.variables() : std::vector<Variable>{};
  const Shape shape = arrays.size() == 1 ? arrays[0].shapes.at(0) : Shape{};
  if (shape.size() == 2) config.replace("data.axes", "hw");
  if (shape.size() == 3 && settings.shape().colours > 1 && (shape[0] == 3 || shape[2] == 3))
    config.replace("data.axes", shape[2] == 3 ? "hwc" : "chw");
  const ImageSet images(settings, data.contents(config));
  if (images.pictures() != 1)
    throw InputError(
        fmt::format("{} holds {} pictures, and encode takes one", input.name, images.pictures()));
  Clip clip = images.clip(0);
  require_light_if_needed(clip, settings);
  OpenInput opened{.picture = std::move(clip.planes), .notes = data.contents(config).account};
  if (is_array && clip.curve == Curve::kLinear && run.data.images > 0 &&
      run.data.srgb_images == run.data.images) {
    opened.notes.emplace_back(
        "Warning: the array was taken as linear in light, but the run's own pictures were sRGB. If "
        "it "
        "holds a photograph's values from 0 to 1, give them as whole numbers from 0 to 255");
  }
  return opened;
}

}  // namespace

OpenInput open_for_encoding(const Input& input, const Summary& run, InputIs kind,
                            Preparation preparation) {
  const Config& config = run.config;
  const InputShape wanted = input_shape(config);
  const std::optional<OpenInput> patches =
      naming_the_file(input.name, [&]() -> std::optional<OpenInput> {
        const bool is_picture_file = !input.array && is_picture(kind_of_file(input.name));
        if (kind == InputIs::kPicture || is_picture_file) return std::nullopt;
        const Variable variable = only_array(input, config);
        const Shape& shape = variable.shapes[0];
        const std::optional<Axes> axes = input_axes(shape, config);
        if (!axes && wanted.is_image() && looks_like_picture(variable)) return std::nullopt;
        if (!axes) refuse_shape(shape, wanted);
        OpenInput opened{rows_in(variable, *axes, input.name, wanted.size())};
        if (!axes->has('p') || shape.size() != 2 || !looks_like_picture(variable)) return opened;
        // A picture's side may well be as long as a flattened patch. So may a series of gratings be
        // smooth.
        const ArrayView rows = variable.preview().permuted(
            axes->letters == "np" ? std::vector{0, 1} : std::vector{1, 0});
        const Array some = rows.spaced(0, 128).unflattened(1, Order::kRowMajor).to_array();
        if (has_seams(some)) return opened;
        if (!has_pixel_grid(rows) && appearance_of(some).natural) return std::nullopt;
        opened.notes.emplace_back(
            "Warning: the input was taken as flattened patches. If it is one picture, add "
            "--picture");
        return opened;
      });
  return patches ? *patches : open_picture(input, run, preparation);
}

std::vector<std::string> encode_input(ModelEncoder& encoder, const OpenInput& input,
                                      const EncodeOptions& options, ArraySink& out) {
  if (!input.picture && options.stride != 1)
    throw InputError(
        "a stride would have no effect: the input is patches, and not a whole picture");
  std::vector<std::string> notes = input.picture
                                       ? encoder.encode_picture(*input.picture, options, out)
                                       : encoder.encode(input.rows, options, out);
  notes.insert(notes.begin(), input.notes.begin(), input.notes.end());
  return notes;
}

Array as_prepared(const OpenInput& input, const Model& model) {
  if (input.picture) return stacked(*input.picture);
  Array rows = input.rows.read(0, input.rows.count, 1);
  rows.shape = model.shape.rows(input.rows.count);
  if (const DataSettings data{model.config}; data.are_ready()) transform_patches(rows, data);
  return rows;
}

std::vector<std::string> remarks_on_result(const Summary& summary) {
  std::vector<std::string> notes;
  if (summary.result_epochs != summary.epochs_done || summary.status == Status::kUnfinished) {
    notes.push_back(fmt::format(
        "Note: the run's extension has not finished, so this is its result after {} epochs",
        summary.result_epochs));
  }
  if (!summary.caution.empty())
    notes.push_back("Warning: this model has not learned: " + summary.caution);
  return notes;
}

Array encode(const fs::path& run, const Array& patches, const std::string& layer,
             const Compute& compute, Preparation preparation) {
  const RunFolder folder(run);
  return read_encoder(folder, read_finished_summary(folder))
      .encode(patches, layer, compute, preparation);
}

}  // namespace evs
