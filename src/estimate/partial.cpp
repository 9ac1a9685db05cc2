// Partial forgetting (Dedecius, "A Brief Comparison of Selected Forgetting Methods").
//
// A hypothesis keeps the conditional of the steady coefficients and replaces the marginal of the
// varying block b: by itself flattened, or by a flat alternative P about the same mean. With
// K = C[:,b] inverse(C[b,b]), the mixture projected back keeps the mean and has
//
//   C <- C + sum(w K (C[b,b] / flatten - C[b,b]) K')    or    C + sum(w K (P - C[b,b]) K')
//
// The paper leaves the weights w to the user. Without them each signal, the offset and the whole
// are hypotheses at several flattenings, weighted by how well each explains the row at hand, with
// priors that follow those weights (online expectation-maximisation).
#include <fmt/format.h>

#include <Eigen/Core>
#include <bit>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <numeric>

#include "gaussian_filter.hpp"
#include "term_selector.hpp"

namespace adaptd {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor,
                             max_coefficients, max_coefficients>;
using Row = Eigen::Matrix<double, 1, Eigen::Dynamic, Eigen::RowMajor, 1, max_coefficients>;

constexpr double default_flatten = 0.01;
constexpr std::array learnt_flattenings{0.5, 0.02, 1e-4};
constexpr double weight_memory = 300;     // samples
constexpr double least_growth = 2e-4;     // of each hypothesis's prior weight over its flattening
constexpr double starting_growth = 5e-3;  // the same, before any data
constexpr double least_dof = 1e-3;        // keeps digamma finite

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// ln(nu/2) - digamma(nu/2): what the projection matches to find nu.
double log_gap(double dof) { return std::log(dof / 2) - boost::math::digamma(dof / 2, InDouble{}); }

double dof_for(double gap) {
  // The usual closed form is biased upward and would creep; Newton's method polishes it.
  double dof = (1 + std::sqrt(1 + 4 * gap / 3)) / (2 * gap);
  for (int step = 0; step < 3; ++step) {
    const double slope = 1 / dof - boost::math::trigamma(dof / 2, InDouble{}) / 2;
    dof = 1 / (1 / dof + (log_gap(dof) - gap) / (slope * dof * dof));
  }
  return dof;
}

struct Block {
  std::string name;
  std::vector<TermSelector> selectors;
  std::uint64_t members = 0;  ///< a bit for each coefficient
  /// One for each flattening; given weights use only the first.
  std::array<double, learnt_flattenings.size()> weights{};
  double growth = 0;  ///< sum(w (1/flatten - 1)) in this step
};

/// With C = R R', rows `basis` span the rows b of R, so that K C[b,b] K' = R basis' basis R'.
struct Span {
  Matrix basis;
  std::array<int, max_coefficients> members;  ///< the coefficient that gave each row

  Span(const Matrix& root, std::uint64_t block) : basis(root.rows(), root.cols()) {
    constexpr double dependent = 1e-10;
    int rank = 0;
    for (; block != 0; block &= block - 1) {
      members[rank] = std::countr_zero(block);
      auto row = basis.row(rank) = root.row(members[rank]);
      const double length = row.norm();
      for (int pass = 0; pass < 2; ++pass) {  // Gram-Schmidt is accurate when done twice
        for (int k = 0; k < rank; ++k) row -= row.dot(basis.row(k)) * basis.row(k);
      }
      const double rest = row.norm();
      if (!(rest > dependent * length)) continue;
      row /= rest;
      ++rank;
    }
    basis.conservativeResize(rank, Eigen::NoChange);
  }
};

class Partial final : public GaussianFilter {
 public:
  explicit Partial(const EstimatorSetup& setup)
      : GaussianFilter(setup.capacity),
        learns_weights_(setup.spec.hypotheses.empty()),
        flatten_(setup.spec.flatten.value_or(default_flatten)),
        prior_variance_(setup.spec.prior_variance) {
    for (const Hypothesis& each : setup.spec.hypotheses) add(each, setup.names);
    if (!learns_weights_) return;
    for (const char* name : {"all", "offset"}) add({{name}}, setup.names);
    add({{setup.names.output}}, setup.names);
    for (const std::string& input : setup.names.inputs) add({{input}}, setup.names);
  }

  std::unique_ptr<Estimator> clone() const override { return std::make_unique<Partial>(*this); }

  void restart(const Structure& structure) override {
    GaussianFilter::restart(structure);
    for (Block& block : blocks_) {
      block.members = 0;
      structure.for_each_term([&](int index, const Term& term) {
        const auto selects = [&](const TermSelector& each) { return each.selects(term); };
        if (std::ranges::any_of(block.selectors, selects)) block.members |= 1ULL << index;
      });
      for (std::size_t k = 0; learns_weights_ && k < block.weights.size(); ++k) {
        block.weights[k] = starting_growth * learnt_flattenings[k];
      }
    }
  }

  Lesson learn(Regressor x, double y) override {
    if (learns_weights_ && noise_.variance() > 0) {
      const Matrix root = current_root();
      weigh(root, x, y);
      flatten(root);
    }
    const Lesson lesson = absorb(x, y);
    if (prior_variance_) {
      replace_marginals(current_root());
    } else if (!learns_weights_) {
      flatten(current_root());
      flatten_noise();
    }
    noise_.limit_memory(longest_noise_memory);
    return lesson;
  }

  Belief describe(Detail detail) const override {
    Belief belief = GaussianFilter::describe(detail);
    belief.hypotheses.push_back({"nothing varies", 1});
    for (const Block& block : blocks_) {
      const double weight = std::accumulate(block.weights.begin(), block.weights.end(), 0.0);
      belief.hypotheses.push_back({block.name, weight});
      belief.hypotheses.front().weight -= weight;
    }
    return belief;
  }

  void serialize(Archive& archive) override {
    GaussianFilter::serialize(archive);
    if (!learns_weights_) return;
    for (Block& block : blocks_) archive(block.weights);
  }

 private:
  void add(const Hypothesis& hypothesis, const SignalNames& names) {
    Block& block = blocks_.emplace_back();
    block.name = fmt::format("{} varies", fmt::join(hypothesis.vary, ", "));
    for (const std::string& text : hypothesis.vary) {
      block.selectors.push_back(TermSelector::parse(text, names).value());
    }
    block.weights[0] = hypothesis.weight;
    block.growth = hypothesis.weight * (1 / flatten_ - 1);
  }

  bool is_whole(const Block& block) const { return std::popcount(block.members) == factor_.size(); }

  Matrix current_root() const {
    Matrix root(factor_.size(), factor_.size());
    factor_.root(0, {root.data(), static_cast<std::size_t>(root.size())});
    return root;
  }

  void add_direction(const Matrix& root, const Row& whitened, double weight) {
    const Row g = whitened.lazyProduct(root.transpose());
    factor_.drift(0, {g.data(), static_cast<std::size_t>(g.size())}, weight);
  }

  void flatten(const Matrix& root) {
    double whole = 0;
    for (const Block& block : blocks_) whole += is_whole(block) ? block.growth : 0;
    factor_.scale(0, 1 + whole);
    for (const Block& block : blocks_) {
      if (is_whole(block) || block.growth == 0) continue;
      const Span span(root, block.members);
      for (const auto& row : span.basis.rowwise()) add_direction(root, row, block.growth);
    }
  }

  /// Only "all" flattens the noise's marginal too: D and nu become f D and f nu.
  void flatten_noise() {
    double weight = 0;
    for (const Block& block : blocks_) weight += is_whole(block) ? block.weights[0] : 0;
    if (weight == 0 || !(noise_.dof > 0)) return;
    const double flattened = std::max(flatten_ * noise_.dof, least_dof);
    const double gap = (1 - weight) * log_gap(noise_.dof) + weight * log_gap(flattened);
    noise_.forget(std::min(dof_for(gap) / noise_.dof, 1.0));
  }

  void replace_marginals(const Matrix& root) {
    for (const Block& block : blocks_) {
      if (block.weights[0] == 0) continue;
      const Span span(root, block.members);
      // R[b,:] = L basis with L lower triangular, so K' = inverse(L') basis R'.
      Matrix gains = span.basis;
      for (int k = static_cast<int>(gains.rows()) - 1; k >= 0; --k) {
        for (int later = k + 1; later < gains.rows(); ++later) {
          gains.row(k) -= root.row(span.members[later]).dot(span.basis.row(k)) * gains.row(later);
        }
        gains.row(k) /= root.row(span.members[k]).dot(span.basis.row(k));
        const double range = factor_.column(span.members[k]).range;
        add_direction(root, gains.row(k) / range, block.weights[0] * *prior_variance_);
      }
      for (const auto& row : span.basis.rowwise()) add_direction(root, row, -block.weights[0]);
    }
  }

  /// Sets each block's growth from the posterior of the hypotheses, given this row's error.
  void weigh(const Matrix& root, Regressor x, double y) {
    const auto [mean, inflation] = factor_.predict(x);
    const double surprise = (y - mean[0]) * (y - mean[0]) / noise_.variance();
    const auto likelihood = [&](double widened) { return student_likelihood(surprise, widened); };
    Row centred(factor_.size());
    for (int i = 0; i < factor_.size(); ++i) centred[i] = x[i] - factor_.column(i).origin;
    const Row whitened = centred.lazyProduct(root);

    std::array<decltype(Block::weights), max_inputs + 3> posterior;
    double steady = 1;
    double total = 0;
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      const double share =
          is_whole(blocks_[b])
              ? whitened.squaredNorm()
              : whitened.lazyProduct(Span(root, blocks_[b].members).basis.transpose())
                    .squaredNorm();
      for (std::size_t k = 0; k < learnt_flattenings.size(); ++k) {
        const double widened = inflation[0] + (1 / learnt_flattenings[k] - 1) * share;
        total += posterior[b][k] = blocks_[b].weights[k] * likelihood(widened);
        steady -= blocks_[b].weights[k];
      }
    }
    total += std::max(steady, 0.0) * likelihood(inflation[0]);

    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      Block& block = blocks_[b];
      block.growth = 0;
      for (std::size_t k = 0; total > 0 && k < learnt_flattenings.size(); ++k) {
        const double weight = posterior[b][k] / total;
        block.growth += weight * (1 / learnt_flattenings[k] - 1);
        block.weights[k] = std::max(block.weights[k] + (weight - block.weights[k]) / weight_memory,
                                    least_growth * learnt_flattenings[k]);
      }
    }
  }

  bool learns_weights_;
  double flatten_;
  std::optional<double> prior_variance_;
  std::vector<Block> blocks_;
};

}  // namespace

std::unique_ptr<Estimator> make_partial(const EstimatorSetup& setup) {
  return std::make_unique<Partial>(setup);
}

}  // namespace adaptd
