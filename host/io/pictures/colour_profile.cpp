#include "host/io/pictures/colour_profile.h"

#include <lcms2.h>

#include <cmath>
#include <vector>

#include "host/io/files.h"

namespace evs {
namespace {

using Profile = Handle<void, cmsCloseProfile>;

Profile linear_srgb() {
  Profile profile(cmsCreate_sRGBProfile());
  const Handle<cmsToneCurve, cmsFreeToneCurve> straight(cmsBuildGamma(nullptr, 1));
  for (const auto tag : {cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag})
    cmsWriteTag(profile.get(), tag, straight.get());
  return profile;
}

}  // namespace

double srgb_to_linear(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

std::optional<ColourProfile> ColourProfile::read(const std::string& bytes, int colours) {
  Profile opened(cmsOpenProfileFromMem(bytes.data(), bytes.size()));
  if (!opened) return std::nullopt;
  void* profile = opened.get();
  ColourProfile result;
  result.profile_ = std::move(opened);
  const cmsColorSpaceSignature space = cmsGetColorSpace(profile);
  const bool grey = space == cmsSigGrayData;
  if (colours == 4 ? space != cmsSigCmykData : !grey && space != cmsSigRgbData) return std::nullopt;
  result.channels_ = static_cast<int>(cmsChannelsOf(space));

  const cmsUInt32Number format = cmsFormatterForColorspaceOfProfile(profile, sizeof(float), TRUE);
  Handle<void, cmsDeleteTransform> transform(cmsCreateTransform(
      profile, format, linear_srgb().get(), TYPE_RGB_FLT, INTENT_RELATIVE_COLORIMETRIC,
      cmsFLAGS_BLACKPOINTCOMPENSATION | cmsFLAGS_NOOPTIMIZE));
  if (!transform) return std::nullopt;
  result.transform_ = std::move(transform);

  const bool plain = cmsIsMatrixShaper(profile) != 0 && cmsGetPCS(profile) == cmsSigXYZData &&
                     cmsIsTag(profile, cmsSigAToB0Tag) == 0;
  const std::array tags{cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag};
  for (size_t i = 0; plain && i < tags.size(); ++i)
    result.curves_[i] = cmsReadTag(profile, grey ? cmsSigGrayTRCTag : tags[i]);
  return result;
}

bool ColourProfile::is_srgb() const {
  constexpr double kTolerance = 0.004;  // a power of 2.2 is twice as far from sRGB
  if (channels_ == 4) return false;
  for (int step = 1; step <= 8; ++step) {
    for (int lit = 0; lit < channels_; ++lit) {
      std::vector<float> values(channels_);
      values[lit] = static_cast<float>(step) / 8;
      std::array<float, 3> light{};
      convert(values, light);
      for (int i = 0; i < 3; ++i) {
        if (!(std::abs(light[i] - srgb_to_linear(values[i % channels_])) < kTolerance))
          return false;
      }
    }
  }
  return true;
}

double ColourProfile::curve(int channel, double value) const {
  return cmsEvalToneCurveFloat(static_cast<const cmsToneCurve*>(curves_[channel]),
                               static_cast<float>(value));
}

ColourMatrix ColourProfile::matrix() const {
  ColourMatrix matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (int channel = 0; channels_ == 3 && channel < 3; ++channel) {
    std::array<float, 3> primary{};
    std::array<float, 3> light{};
    primary[channel] = 1;
    convert(primary, light);
    for (int i = 0; i < 3; ++i) matrix[i][channel] = light[i];
  }
  return matrix;
}

void ColourProfile::convert(std::span<const float> values, std::span<float> light) const {
  const size_t pixels = light.size() / 3;
  const size_t given = values.size() / pixels;
  const float full = channels_ == 4 ? 100 : 1;  // ink is counted in percent
  // A picture that was made grey often keeps its RGB profile.
  std::vector<float> input(pixels * channels_);
  for (size_t i = 0; i < input.size(); ++i)
    input[i] = full * values[i / channels_ * given + i % channels_ % given];
  cmsDoTransform(transform_.get(), input.data(), light.data(), pixels);
}

}  // namespace evs
