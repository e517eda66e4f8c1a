#include "host/analysis/orientedness.h"

#include "host/engine/arena.h"
#include "kernels/math/spectrum.h"

namespace evs {
namespace {

/// One for each block of 2 by 2 pixels. None spans the border, where a transform would wrap.
std::vector<Point> gradients_of(const Field& f) {
  std::vector<Point> all;
  for (int y = 0; y + 1 < f.size; ++y) {
    for (int x = 0; x + 1 < f.size; ++x) {
      const double falling = f.at(x + 1, y + 1) - f.at(x, y);
      const double rising = f.at(x + 1, y) - f.at(x, y + 1);
      all.push_back({falling + rising, falling - rising});
    }
  }
  return all;
}

double energy(Point p) { return p.x * p.x + p.y * p.y; }

double energy_around(const std::vector<Point>& gradients, int side, int x, int y) {
  double sum = 0;
  for (int row = std::max(0, y - 1); row <= std::min(side - 1, y + 1); ++row) {
    for (int col = std::max(0, x - 1); col <= std::min(side - 1, x + 1); ++col) {
      sum += energy(gradients[row * side + col]);
    }
  }
  return sum;
}

/// The elongation of `m` in coordinates in which `reference` is round.
double relative_elongation(const Moments& m, const Moments& reference) {
  const double determinant = reference.xx * reference.yy - reference.xy * reference.xy;
  if (!(determinant > 0)) return INFINITY;
  const double shear = reference.xy / reference.xx;
  const double yy = m.yy - 2 * shear * m.xy + shear * shear * m.xx;
  return Moments{m.xx / reference.xx, (m.xy - shear * m.xx) / std::sqrt(determinant),
                 yy * reference.xx / determinant}
      .elongation();
}

}  // namespace

FieldSpectra spectra_of(Backend& backend, const Array& fields) {
  Arena arena(backend, 1);
  const Resident resident = make_resident(backend, fields);
  const Spectra op{arena.matrix(fields.rows(), fields.cols()), arena.array<double>(fields.rows()),
                   resident.matrix, static_cast<int>(fields.shape[1])};
  backend.run(op);
  FieldSpectra found{Array(fields.shape), arena.read(op.orientedness, fields.rows())};
  download(backend, found.amplitudes.values.data(), op.amplitudes);
  return found;
}

double robust_orientedness(const Field& field, Point centre) {
  const std::vector<Point> gradients = gradients_of(field);
  const int side = field.size - 1;
  const double strongest = energy(std::ranges::max(gradients, {}, energy));
  if (strongest == 0) return 1;
  Moments actual;
  Moments radial;  // what they would be if every gradient pointed at the centre
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      const Point g = gradients[y * side + x];
      const Point ray{x + 0.5 - centre.x, y + 0.5 - centre.y};
      const double weight = energy_around(gradients, side, x, y) / (strongest * strongest);
      actual.add(weight, g.x, g.y);
      if (energy(ray) > 0) radial.add(weight * energy(g) / energy(ray), ray.x, ray.y);
    }
  }
  return std::min(actual.elongation(), relative_elongation(actual, radial));
}

}  // namespace evs
