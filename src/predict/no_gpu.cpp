// Stands in for device/ in a build without CUDA or the headers of its maths libraries.

#include "predict/factor.hpp"
#include "predict/products.hpp"

namespace lyre::predict {
namespace {

[[noreturn]] void refuse_gpu() { throw InputError("this build of Lyre has no CUDA maths libraries"); }

}  // namespace

std::unique_ptr<Products> make_gpu_products(const SparseMatrix& /*matrix*/, int /*device*/,
                                            Storage /*storage*/) {
  refuse_gpu();
}

template <typename Real>
std::unique_ptr<Factor<Real>> make_gpu_factor(std::size_t /*capacity*/, int /*device*/) {
  refuse_gpu();
}
template std::unique_ptr<Factor<float>> make_gpu_factor(std::size_t, int);
template std::unique_ptr<Factor<double>> make_gpu_factor(std::size_t, int);

}  // namespace lyre::predict
