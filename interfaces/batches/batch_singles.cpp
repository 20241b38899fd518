// A batch as one call for each item. Those take their lists in host memory, so a list on a GPU has
// a copy there.

#include "interfaces/batches/batch_work.hpp"

namespace inlay::detail {
namespace {

/// All of a list, as words that are copied bit for bit.
Matrix<float> words_of(const BatchOperand& list, Index count, void* data) {
    const Index length = list.item_bytes() / Index(sizeof(float));
    const auto* const last = static_cast<const float*>(list.address(count - 1));
    return view(static_cast<float*>(data), length,
                (last - static_cast<const float*>(list.address(0))) / length + 1, length);
}

/// Its errors name the item. Any after the first come when others may have been written.
template <class Step>
void for_item(Index item, const Step& step) {
    try {
        step();
    } catch (const Error& error) {
        const bool is_refusal = item == 0 && error.fault() == Fault::out_of_memory;
        throw SharedError(is_refusal ? error.fault() : Fault::task,
                          fmt::format("{}, in item {}", error.what(), item));
    }
}

struct Singles {
    std::vector<std::vector<float>> lists_on_host;  // they outlive the calls
    std::vector<Future<>> copies;
    std::vector<std::function<Index()>> calls;
    std::vector<Index> infos;

    void wait() {
        for (const auto& call : std::exchange(calls, {}))
            for_item(std::ssize(infos), [&] { infos.push_back(call()); });
    }
};

}  // namespace

Future<BatchStatus> start_singles(const Runtime& runtime, const BatchPlan& plan,
                                  const BatchWork& work) {
    const Runtime queued(runtime.session());
    const Index count = plan.count();
    const auto singles = std::make_shared<Singles>();
    std::vector<BatchOperand> operands = plan.operands();
    const Argument info = operands.back().first;
    operands.pop_back();

    std::vector<std::pair<Matrix<float>, Matrix<float>>> results;
    for (BatchOperand& list : std::span(operands).subspan(plan.matrix_count())) {
        if (!list.first.on_gpu()) continue;
        const Matrix<float> there = words_of(list, count, list.first.view.data);
        list.first.view.data =
            singles->lists_on_host.emplace_back(there.rows() * there.cols()).data();
        const Matrix<float> here = words_of(list, count, list.first.view.data);
        if (list.is_written()) results.emplace_back(here, there);
        if (!list.is_written()) singles->copies.push_back(async::copy(queued, there, here));
    }
    std::vector<View> views(operands.size());
    for (Index item = 0; item < count; ++item) {
        for (std::size_t i = 0; i < views.size(); ++i) {
            views[i] = operands[i].first.view;
            views[i].data = operands[i].address(item);
        }
        for_item(item, [&] { singles->calls.push_back(work.single(runtime, views)); });
        if (runtime.is_blocking()) singles->wait();
    }
    for (const auto& [here, there] : results)
        singles->copies.push_back(async::copy(queued, here, there));

    // A call gives its info only when it is waited for, and later calls must find the list written.
    if (info.local_bytes() > 0) {
        singles->wait();
        constexpr Index words = sizeof(Index) / sizeof(float);
        copy(runtime, view(reinterpret_cast<float*>(singles->infos.data()), words, count, words),
             view(static_cast<float*>(info.view.data), words, count, words));
    }
    return Future<BatchStatus>(nullptr, [singles, count] {
        singles->wait();
        for (Future<>& copy : singles->copies) copy.get();
        const std::vector<Index>& infos = singles->infos;
        BatchStatus status;
        for (Index item = count; item-- > 0;) {
            if (infos[item] != 0) status = {status.failed + 1, item, infos[item]};
        }
        return status;
    });
}

}  // namespace inlay::detail
