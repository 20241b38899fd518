#pragma once

#include <atomic>
#include <map>
#include <unordered_set>

#include "runtime/base/clock.hpp"
#include "runtime/policies/catalogue.hpp"
#include "runtime/starpu/eviction_candidates.hpp"
#include "runtime/starpu/queued_tasks.hpp"

struct starpu_sched_policy;
struct starpu_task;

namespace inlay {

struct Devices;

/// Stands between StarPU and the policy that was named: one of Inlay's, a plug-in, or one of
/// StarPU's. A policy's mistake fails the tasks that are waiting, and does not hang them.
class Scheduler final : public sched::Machine {
public:
    static constexpr const char* own_name = PolicyMaker::default_name;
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
    /// StarPU's dm* policies take their options from these variables, as StarPU starts.
    [[nodiscard]] const std::map<std::string, std::string>& variables() const { return variables_; }
    /// Makes the policy, unless StarPU is the application's and has its own.
    void start(const Devices& devices, bool joined);
    [[nodiscard]] bool has_policy() const { return policy_ != nullptr; }
    [[nodiscard]] bool needs_dependencies() const {
        return has_policy() && maker_->needs_dependencies;
    }
    /// Whether one of StarPU's policies may use this stream of a GPU.
    [[nodiscard]] bool offers_stream(int worker) const { return states_[worker].offered; }
    /// In the policy so far, not counting the questions of workers that got nothing.
    [[nodiscard]] double seconds_spent() const { return seconds_spent_; }
    void submitted(SubmittedTask& task);
    /// From within one of the policy's hooks.
    void note_reserved(const SubmittedTask& task, int worker);
    void finished(SubmittedTask& taken, int worker);
    [[nodiscard]] QueuedTasks& queued() { return queued_; }
    /// Whether the task that this stream of a GPU has just queued may join `queued`.
    [[nodiscard]] bool lets_tasks_follow(int worker) const;

    [[nodiscard]] const std::vector<sched::Worker>& workers() const override;
    [[nodiscard]] double free_in(int worker) const override;
    [[nodiscard]] std::string option(const std::string& key,
                                     const std::string& fallback) const override;
    [[nodiscard]] int gpu_count() const override;
    [[nodiscard]] std::size_t capacity(sched::Memory memory) const override;
    [[nodiscard]] std::size_t used(sched::Memory memory) const override;
    [[nodiscard]] double link_rate(sched::Memory from, sched::Memory to) const override;
    [[nodiscard]] Index window() const override;
    void mark(std::string_view text) const override;
    void count(std::string_view counter, double value) const override;
    [[nodiscard]] int numa_node(int worker) const override;

private:
    struct WorkerState {
        std::atomic<Index> declined_at = -1;  // the count of events when it last got nothing
        std::atomic<int> under_way = 0;
        double free_at = 0;
        bool offered = true;
    };
    [[nodiscard]] bool has_optional_hooks() const {
        return has_policy() && maker_->has_optional_hooks;
    }
    [[nodiscard]] const MemoryPool& pool_of(sched::Memory memory) const;
    int push(starpu_task* task);
    starpu_task* pop(unsigned context);
    void offer(SubmittedTask& task);
    void end_queued_tasks(int gpu);
    SubmittedTask* from_policy(int worker);
    SubmittedTask* take(int worker);
    void note_taken(SubmittedTask& task, int worker);
    SubmittedTask* ask(int worker);
    bool evict_victim(int gpu);
    [[nodiscard]] bool stranded() const;
    void give_up_on_stranded();
    template <class Hook>
    void guarded(const Hook& hook);
    void give_up(const std::string& cause);
    void note_event();

    std::string name_;
    PolicyOptions options_;
    std::map<std::string, std::string> variables_;
    std::optional<PolicyMaker> maker_;
    const starpu_sched_policy* stock_ = nullptr;
    std::unique_ptr<starpu_sched_policy> hooks_;
    const Devices* devices_ = nullptr;
    std::unique_ptr<sched::Policy> policy_;
    std::atomic<double> seconds_spent_ = 0;

    std::mutex turn_of_cores_;
    Mutex mutex_;
    std::vector<WorkerState> states_;
    std::unordered_set<sched::Task*> waiting_;
    std::atomic<Index> waiting_count_ = 0;
    std::atomic<Index> running_ = 0;
    std::atomic<Index> events_ = 0;
    std::atomic<double> last_event_ = 0;
    std::optional<Error> mistake_;
    EvictionCandidates evictable_;
    QueuedTasks queued_;
};

}  // namespace inlay
