#include "drivers/hpl/site.hpp"

#include "runtime/base/error.hpp"

namespace inlay::hpl {

std::optional<std::string> rank_without_own_gpu(const driver::Machine& machine) {
    for (std::size_t rank = 0; rank < machine.size(); ++rank) {
        const driver::RankInfo& info = machine[rank];
        if (info.gpus.size() != 1 || info.gpu_sharers != 1)
            return fmt::format("needs one rank for each GPU, but rank {} on {} has {}", rank,
                               info.host, info.summary());
    }
    return {};
}

Site::Site(const Options& options, const Communicator& whole_job)
    : job(whole_job), alone_(!options.each) {
    const Communicator ranks = alone_                       ? job
                               : options.each == Each::node ? job.same_node()
                                                            : Communicator();
    EngineOptions engine = options.engine;
    if (options.each == Each::gpu) engine.neighbours = job;
    agree([&] { engine_ = std::make_unique<Engine>(engine, ranks); });
    engine_->set_panel_method(options.panel);
    jobs_machine = driver::survey(*engine_, job);
    if (const auto fault = rank_without_own_gpu(jobs_machine); fault && options.each == Each::gpu)
        fail(Fault::invalid_argument, "--each gpu {}", *fault);
    members = ranks.all_gather_values(job.rank());
    for (const int rank : members) machine.push_back(jobs_machine[rank]);
    driver::flag_slow_ranks(machine);  // shares follow the speeds within a site
}

void Site::agree(const std::function<void()>& step) const {
    alone_ ? step() : job.agree(step);
}

}  // namespace inlay::hpl
