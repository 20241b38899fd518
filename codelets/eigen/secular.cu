#include "codelets/eigen/secular.hpp"
#include "codelets/vendor/kernel.cuh"

namespace inlay::codelets {
namespace {

using namespace kernel;

__global__ void make_secular_pass(Block<double> table, Vectors vectors, SecularPass pass,
                                  Index first, Index end) {
    const Index row = first + global_thread() / SecularRow::lanes;
    if (row >= end || MergeTable{table, vectors}.has_deflated(row)) return;
    const SecularRow own(table, vectors, row);
    // With a constant, the long sums have no choice to make for each term.
    if (pass == SecularPass::roots && vectors == Vectors::eigen) {
        SecularRow(table, Vectors::eigen, row).bisect();
    } else if (pass == SecularPass::roots) {
        SecularRow(table, Vectors::right, row).bisect();
    }
    if (pass == SecularPass::restored) own.restore();
    if (pass == SecularPass::ends) own.find_ends();
}

}  // namespace

void Secular::cuda(gpu::Stream& stream, Block<double> table) const {
    constexpr int threads = 4 * SecularRow::lanes;
    launch(stream, make_secular_pass, {ceil_div(rows.size() * SecularRow::lanes, threads), threads},
           table, vectors, pass, rows.begin, rows.end);
}

}  // namespace inlay::codelets
