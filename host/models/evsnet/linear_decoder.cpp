#include "host/models/evsnet/linear_decoder.h"

#include <Eigen/Cholesky>

#include "host/base/matrix.h"

namespace evs {
namespace {

Eigen::MatrixXd fetch(Backend& backend, const Matrix& matrix) {
  RowMajor host(matrix.rows, matrix.cols);
  download(backend, host.data(), matrix);
  return host.cast<double>();
}

}  // namespace

LinearDecoderFit::LinearDecoderFit(Backend& backend, const Matrix& responses, const Matrix& inputs)
    : backend_(backend),
      arena_(backend, responses.models),
      responses_(responses),
      inputs_(inputs),
      ones_(arena_.matrix(1, responses.rows)),
      count_(arena_.matrix(1, 1)),
      response_sums_(arena_.matrix(1, responses.cols)),
      input_sums_(arena_.matrix(1, inputs.cols)),
      response_products_(arena_.matrix(responses.cols, responses.cols)),
      cross_products_(arena_.matrix(responses.cols, inputs.cols)) {
  ones_.stride = 0;
  upload(backend, ones_, std::vector(ones_.cols, 1.0F).data());
}

Program LinearDecoderFit::accumulate() const {
  return {
      Matmul{.c = count_, .a = ones_, .b = ones_, .transpose_b = true, .accumulate = true},
      Matmul{.c = response_sums_, .a = ones_, .b = responses_, .accumulate = true},
      Matmul{.c = input_sums_, .a = ones_, .b = inputs_, .accumulate = true},
      Matmul{.c = response_products_,
             .a = responses_,
             .b = responses_,
             .transpose_a = true,
             .accumulate = true},
      Matmul{.c = cross_products_,
             .a = responses_,
             .b = inputs_,
             .transpose_a = true,
             .accumulate = true},
  };
}

std::vector<Array> LinearDecoderFit::solve(double ridge) {
  std::vector<Array> decoders;
  for (int model = 0; model < responses_.models; ++model) {
    const double count = fetch(backend_, count_.member(model))(0, 0);
    const auto mean = [&](const Matrix& sums) -> Eigen::MatrixXd {
      return fetch(backend_, sums.member(model)) / count;
    };
    const Eigen::MatrixXd response = mean(response_sums_);
    Eigen::MatrixXd covariance = mean(response_products_) - response.transpose() * response;
    covariance.diagonal().array() += ridge;
    const Eigen::MatrixXd cross = mean(cross_products_) - response.transpose() * mean(input_sums_);

    decoders.push_back(to_array(covariance.ldlt().solve(cross)));
  }
  return decoders;
}

}  // namespace evs
