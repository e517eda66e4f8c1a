#include "host/models/evsnet/evsnet.h"
#include "host/models/evsnet/network.h"

namespace evs::evsnet {
namespace {

class EvsnetEncoder final : public Encoder {
 public:
  EvsnetEncoder(Backend& backend, const Config& config, const Tensors& weights)
      : net_(backend, Layout(config), std::vector{model_settings(config)}, kRows) {
    net_.product = stage_product(config);
    net_.load(0, weights);
    decoder_bias_ = weights.at("decoder.bias").values;
  }

  Array respond(const Array& inputs, const std::string& layer) override {
    const bool decoded = layer == "reconstruction";
    const auto& stages = net_.layout.stages;
    const size_t depth =
        decoded ? stages.size()
                : std::ranges::find(stages, layer, &StageLayout::name) - stages.begin() + 1;
    const Matrix& output = decoded ? net_.estimate : net_.stages.at(depth - 1).output;
    Array responses({inputs.rows(), output.cols});
    for (int first = 0; first < inputs.rows(); first += kRows) {
      const int rows = std::min(kRows, inputs.rows() - first);
      Program program = encode(net_, Pass::kEncoding, rows, depth);
      if (decoded) program.emplace_back(decode(net_, rows));

      upload(net_.backend, net_.input.row_range(0, rows), inputs.row(first).data());
      net_.backend.run_all(program);
      download(net_.backend, responses.row(first).data(), output.row_range(0, rows));
    }
    for (int i = 0; decoded && i < responses.rows(); ++i) {
      const auto patch = responses.row(i);
      std::ranges::transform(patch, decoder_bias_, patch.begin(), std::plus<>());
    }
    return responses;
  }

 private:
  static constexpr int kRows = 512;

  Network net_;
  std::vector<float> decoder_bias_;
};

}  // namespace

std::unique_ptr<Encoder> make_encoder(Backend& backend, const Config& config,
                                      const Tensors& weights) {
  return std::make_unique<EvsnetEncoder>(backend, config, weights);
}

}  // namespace evs::evsnet
