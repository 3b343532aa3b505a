// Wavefronts with a cell rule of your own, for the CMake target lanewise::lanes. wavefront/rule.hpp says what
// a rule is.
#pragma once

#include "lanewise/lanes.hpp"
#include "lanewise/sequences.hpp"
#include "wavefront/engine.hpp"
#include "wavefront/staged.hpp"

namespace lanewise::LANEWISE_TARGET {

/// The first value of the last cell of each pair's table, whose rows are x's steps. It lies where `xs` do.
template <class Rule>
Array<typename Rule::Score> sweep(Rule rule, const Sequences<typename Rule::Element>& xs,
                                  const Sequences<typename Rule::Element>& ys, Pairing pairing = Pairing::all,
                                  const Execution& execution = {}) {
  const Shape shape = result_shape(xs.size(), ys.size(), pairing);
  const Context context = make_context(execution, {xs.values.device, ys.values.device});
  const wavefront::Staged<typename Rule::Element> staged(context, xs, ys);
  rule.channels = staged.channels();
  if (rule.channels > 1 && !wavefront::has_channels<Rule, Lane<typename Rule::Value>>) {
    throw InvalidArgument("the sequences have several channels, but the rule has no add_channel");
  }
  const Buffer<typename Rule::Score> scores(context, element_count(shape));
  execute(context, wavefront::plan_sweep(context, rule, staged.xs(), staged.ys(), pairing, scores.data()));
  context.synchronize();
  return to_array<typename Rule::Score>(context, scores, shape, xs.values.device);
}

}  // namespace lanewise::LANEWISE_TARGET
