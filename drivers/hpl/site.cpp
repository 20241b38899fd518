#include "drivers/hpl/site.hpp"

namespace inlay::hpl {

Site::Site(const Options& options, const Communicator& whole_job)
    : job(whole_job), alone_(!options.each_host) {
    const Communicator ranks = alone_ ? job : job.same_host();
    agree([&] { engine_ = std::make_unique<Engine>(options.engine, ranks); });
    engine_->set_panel_method(options.panel);
    jobs_machine = driver::survey(*engine_, job);
    members = ranks.all_gather_values(job.rank());
    for (const int rank : members) machine.push_back(jobs_machine[rank]);
    driver::flag_slow_ranks(machine);  // shares follow the speeds within a site
}

void Site::agree(const std::function<void()>& step) const {
    alone_ ? step() : job.agree(step);
}

}  // namespace inlay::hpl
