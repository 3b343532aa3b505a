#include "fft/small_line.hpp"

namespace lanewise::fft {

template <class T>
std::unique_ptr<const SmallLine<T>> SmallLine<T>::make(const Context& context, const Problem& problem) {
  constexpr Index longest = 1024;
  if (context.on_gpu() || problem.shape.size() != 1 || problem.shape[0] > longest) return nullptr;
  const Index length = problem.shape[0];
  const int lanes = vector_bytes(context.target()) / static_cast<int>(sizeof(T));
  auto line = std::make_unique<SmallLine>();
  if (!problem.real && !fits_registers(length, lanes))
    run_on_cpu(context, FindShortRows<T>{length, &line->short_rows_});
  if (line->short_rows_ != nullptr) return line;

  const Split split = choose_split(complex_length(length, problem.real), lanes, context.target());
  line->split_ = std::make_unique<SplitPlan<T>>(context, length, problem.real, split);
  const SplitPlan<T>& plan = *line->split_;
  if (plan.most_scratch_bytes() > scratch_bytes) return nullptr;
  run_on_cpu(context, FindSplitKernel<T>{plan, problem.real, &line->split_kernel_});
  return line;
}

template class SmallLine<float>;
template class SmallLine<double>;

}  // namespace lanewise::fft
