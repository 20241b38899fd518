#pragma once

#include <atomic>
#include <map>
#include <set>
#include <unordered_set>

#include "inlay/policy.hpp"
#include "runtime/base/clock.hpp"

struct starpu_sched_policy;
struct starpu_task;

namespace inlay {

class SubmittedTask;
class Workers;

/// Stands between StarPU and the policy that was named: Inlay's own, a plug-in, or one of
/// StarPU's. A policy's mistake fails the tasks that are waiting, and does not hang them.
class Scheduler final : public sched::Machine {
public:
    static constexpr const char* own_name = "inlay";
    /// All but plug-ins.
    static std::vector<std::string> names();

    /// `options` are "key=value". Throws for an unknown name, or a file that is no plug-in.
    Scheduler(const std::string& name, const std::vector<std::string>& options);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    ~Scheduler();

    /// For StarPU's hooks, which carry no context.
    static Scheduler& current();
    void make_current();
    /// For StarPU's configuration.
    [[nodiscard]] starpu_sched_policy* hooks() const { return hooks_.get(); }
    /// Makes the policy, unless StarPU is the host's and has its own.
    void start(const Workers& workers, bool joined);
    [[nodiscard]] bool has_policy() const { return policy_ != nullptr; }
    [[nodiscard]] bool has_plug_in() const { return plug_in_ != nullptr; }
    /// In the policy so far, not counting the questions of workers that got nothing.
    [[nodiscard]] double seconds_spent() const { return seconds_spent_; }
    void finished(SubmittedTask& taken, int worker);

    [[nodiscard]] const std::vector<sched::Worker>& workers() const override;
    [[nodiscard]] double free_in(int worker) const override;
    [[nodiscard]] std::string option(const std::string& key,
                                     const std::string& fallback) const override;

private:
    struct WorkerState {
        std::atomic<Index> declined_at = -1;  // the count of events when it last got nothing
        double free_at = 0;
        SubmittedTask* handed = nullptr;  // while it slept
        bool asleep = true;
    };
    void load_plug_in(const std::string& path);
    int push(starpu_task* task);
    starpu_task* pop(unsigned context);
    SubmittedTask* take(int worker);
    SubmittedTask* ask(int worker);
    void serve_sleepers();
    [[nodiscard]] bool stranded() const;
    void give_up_on_stranded();
    template <class Hook>
    void guarded(const Hook& hook);
    void give_up(const std::string& cause);
    void note_event();

    std::string name_;
    std::map<std::string, std::string> options_;
    mutable std::set<std::string> asked_;
    mutable std::string last_asked_;
    std::shared_ptr<void> plug_in_;
    sched::Policy* (*make_)(const sched::Machine&) = nullptr;
    const starpu_sched_policy* stock_ = nullptr;
    std::unique_ptr<starpu_sched_policy> hooks_;
    const Workers* workers_ = nullptr;
    std::unique_ptr<sched::Policy> policy_;
    std::atomic<double> seconds_spent_ = 0;

    Mutex mutex_;
    std::vector<WorkerState> states_;
    std::unordered_set<sched::Task*> waiting_;
    std::atomic<Index> waiting_count_ = 0;
    std::atomic<Index> running_ = 0;
    std::atomic<Index> events_ = 0;
    std::atomic<double> last_event_ = 0;
    std::optional<Error> mistake_;
};

}  // namespace inlay
