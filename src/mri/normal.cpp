#include "mri/normal.hpp"

#include <algorithm>

namespace lanewise::mri {

void gather_from(const Context& context, const Cfloat* unknowns, const std::vector<Share>& shares,
                 const PhaseRamp& phase, Index pixels, Index sets, Cfloat* image) {
  for (const Share& share : shares) {
    run(context, Modulate{.in = unknowns + (share.unknown * sets * pixels),
                          .rows = sets,
                          .length = pixels,
                          .factor = share.factor,
                          .ramp = phase,
                          .out = image,
                          .adds = &share != shares.data()});
  }
}

void spread_over(const Context& context, const Cfloat* image, const std::vector<Share>& shares,
                 const PhaseRamp& phase, Index pixels, Index sets, Cfloat* unknowns) {
  for (const Share& share : shares) {
    run(context, Modulate{.in = image,
                          .rows = sets,
                          .length = pixels,
                          .factor = conj(share.factor),
                          .ramp = {.values = phase.values, .origin = phase.origin, .rate = -phase.rate},
                          .out = unknowns + (share.unknown * sets * pixels),
                          .adds = true});
  }
}

NormalOperator::NormalOperator(std::vector<Term> terms, const Problem& problem, const Sensitivities& maps,
                               Index unknowns, Index batch)
    : terms_(std::move(terms)),
      maps_(&maps),
      pixels_(problem.pixels()),
      coils_(problem.coils),
      unknowns_(unknowns),
      batch_(batch),
      is_block_diagonal_(std::ssize(terms_) == unknowns && std::ranges::all_of(terms_, [](const Term& term) {
                           return term.shares.size() == 1 && term.phase.values == nullptr;
                         })) {}

void NormalOperator::apply(const Context& context, const Cfloat* in, Cfloat* out, float diagonal,
                           const int* skip) {
  const Index size = maps_->sets() * pixels_;
  if (is_block_diagonal_) {
    for (const Term& term : terms_) {
      const Index at = term.shares[0].unknown * size;
      through_coils(context, term.convolution, in + at, out + at, diagonal, skip);
    }
    return;
  }
  auto* const combined = reserve<Cfloat>(context, combined_, 2 * size);
  run(context, Modulate{.in = in, .length = unknowns_ * size, .factor = {diagonal, 0}, .out = out});
  for (const Term& term : terms_) {
    gather_from(context, in, term.shares, term.phase, pixels_, maps_->sets(), combined);
    through_coils(context, term.convolution, combined, combined + size, 0, skip);
    spread_over(context, combined + size, term.shares, term.phase, pixels_, maps_->sets(), out);
  }
}

void NormalOperator::through_coils(const Context& context, const fft::Convolution<float>& convolution,
                                   const Cfloat* in, Cfloat* out, float diagonal, const int* skip) {
  const bool fuses = maps_->sets() == 1;
  for (Index first = 0; first < coils_; first += batch_) {
    const Index coils = std::min(batch_, coils_ - first);
    if (fuses) {
      convolution.apply(context,
                        {.image = in,
                         .result = out,
                         .maps = maps_->take(context, 0, first, coils).data(),
                         .coils = coils,
                         .lambda = diagonal,
                         .continues = first > 0,
                         .skip = skip},
                        workspace_);
    } else {
      auto* const before = reserve<Cfloat>(context, between_, 2 * batch_ * pixels_);
      Cfloat* const after = before + (batch_ * pixels_);
      maps_->expand(context, in, first, coils, before);
      convolution.apply(context, {.image = before, .result = after, .images = coils, .skip = skip},
                        workspace_);
      maps_->combine(context, after, first, coils, 1, out);
    }
  }
  if (!fuses) {
    run(context,
        Modulate{
            .in = in, .length = maps_->sets() * pixels_, .factor = {diagonal, 0}, .out = out, .adds = true});
  }
}

}  // namespace lanewise::mri
