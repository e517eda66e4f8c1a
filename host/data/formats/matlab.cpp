// A stack of images in a MATLAB file, such as Olshausen's IMAGES.mat: height by width by count.

#include <matio.h>

#include <array>
#include <mutex>

#include "evs/error.h"
#include "host/data/formats/raster.h"

namespace evs {
namespace {

template <auto kFree>
struct Free {
  void operator()(auto* handle) const { kFree(handle); }
};
using Variable = std::unique_ptr<matvar_t, Free<Mat_VarFree>>;

bool holds_images(const matvar_t& v) {
  const bool real =
      v.class_type >= MAT_C_DOUBLE && v.class_type <= MAT_C_UINT64 && v.isComplex == 0;
  return real && (v.rank == 2 || v.rank == 3) && v.dims[0] > 1 && v.dims[1] > 1;
}

class Stack {
 public:
  explicit Stack(const fs::path& path) {
    // The library's own complaints would come before our one line.
    Mat_LogInitFunc("evs_cuda", [](int /*level*/, auto /*message*/) {});
    file_.reset(Mat_Open(path.c_str(), MAT_ACC_RDONLY));
    if (!file_) throw InputError("it is not a MATLAB file");
    while (Variable next{Mat_VarReadNextInfo(file_.get())}) {
      if (!holds_images(*next)) continue;
      if (images_) {
        throw InputError(std::string("both ") + images_->name + " and " + next->name +
                         " could be the images; save only one");
      }
      images_ = std::move(next);
    }
    if (!images_) throw InputError("it has no real array of height x width x count");
  }

  [[nodiscard]] int count() const {
    return images_->rank == 3 ? static_cast<int>(images_->dims[2]) : 1;
  }

  Image read(int page, Transfer transfer) {
    const auto height = static_cast<int>(images_->dims[0]);
    const auto width = static_cast<int>(images_->dims[1]);
    const bool bytes = images_->class_type == MAT_C_UINT8;
    Raster raster({.width = width, .height = height, .bits = bytes ? 8 : 64}, transfer);
    std::vector<double> columns(int64_t{height} * width);
    std::array start{0, 0, page};
    std::array stride{1, 1, 1};
    std::array edge{height, width, 1};
    images_->class_type = MAT_C_DOUBLE;  // asks the library to convert
    if (Mat_VarReadData(file_.get(), images_.get(), columns.data(), start.data(), stride.data(),
                        edge.data()) != 0) {
      throw InputError("it is damaged");
    }
    for (int y = 0; y < height; ++y)
      raster.add(y, 0, width, 0, &columns[y], height, bytes ? 255 : 1);
    return raster.finish();
  }

 private:
  static inline std::mutex library;  // HDF5, behind the newest format, is not thread-safe
  std::lock_guard<std::mutex> lock_{library};
  std::unique_ptr<mat_t, Free<Mat_Close>> file_;
  Variable images_;
};

}  // namespace

std::vector<ImageFile> matlab_pages(const fs::path& path) {
  std::vector<ImageFile> pages(Stack(path).count(), {path});
  for (int i = 0; i < std::ssize(pages); ++i) pages[i].page = i;
  return pages;
}

Image read_matlab(const ImageFile& file, Transfer transfer) {
  return Stack(file.path).read(file.page, transfer);
}

}  // namespace evs
