// Puts the annotations around each function that Inlay gives StarPU. Only ThreadSanitizer's build
// has this file.

#include "tests/stand_in/handle_lock.hpp"

#include <starpu.h>

#include <mutex>

#include "tests/stand_in/interposing.hpp"

namespace inlay::test::stand_in {
namespace {

/// Each use in the source has one original, as its `Tag` is a lambda's type.
template <class Tag, class Result, class... Arguments>
void annotate(Result (*&slot)(Arguments...), Tag /*unique*/) {
    static const auto original = slot;
    if (slot != original) return;
    slot = [](Arguments... arguments) {
        return under_handle_lock([&] { return original(arguments...); });
    };
}

/// Inlay has one table of functions for passing tiles, and one for lasting ones.
template <int Table>
bool annotate_if(starpu_data_interface_ops& ops) {
    static const auto* const mine = &ops;
    static std::once_flag once;
    if (&ops != mine) return false;
    std::call_once(once, [&] {
        annotate(ops.allocate_data_on_node, [] {});
        annotate(ops.free_data_on_node, [] {});
        annotate(ops.unregister_data_handle, [] {});
        static starpu_data_copy_methods methods = *ops.copy_methods;
        annotate(methods.any_to_any, [] {});
        ops.copy_methods = &methods;
    });
    return true;
}

}  // namespace

extern "C" {

void starpu_data_register(starpu_data_handle_t* handleptr, int home_node, void* data_interface,
                          starpu_data_interface_ops* ops) {
    if (ops->dontcache != 0 && !annotate_if<0>(*ops)) annotate_if<1>(*ops);
    under_handle_lock(
        [&] { hidden_by<starpu_data_register>()(handleptr, home_node, data_interface, ops); });
}

int starpu_task_submit(starpu_task* task) {
    static std::once_flag once;
    if (task->cl != nullptr && task->cl->nbuffers == STARPU_VARIABLE_NBUFFERS) {
        std::call_once(once, [&] {
            annotate(task->cl->cpu_funcs[0], [] {});
            annotate(task->cl->cuda_funcs[0], [] {});
        });
    }
    __tsan_release(task);
    return hidden_by<starpu_task_submit>()(task);
}

starpu_task* starpu_task_create() {
    starpu_task* const task = hidden_by<starpu_task_create>()();
    __tsan_release(task);
    return task;
}

// A task's list of successors has such a lock too. They enter it only once they are complete.
int starpu_task_get_task_succs(starpu_task* task, unsigned ndeps, starpu_task** task_array) {
    const int count = hidden_by<starpu_task_get_task_succs>()(task, ndeps, task_array);
    for (int i = 0; i < count; ++i) __tsan_acquire(task_array[i]);
    return count;
}

int starpu_data_acquire_on_node_cb(starpu_data_handle_t handle, int node,
                                   starpu_data_access_mode mode, void (*callback)(void*),
                                   void* arg) {
    annotate(callback, [] {});
    under_handle_lock([] {});
    return hidden_by<starpu_data_acquire_on_node_cb>()(handle, node, mode, callback, arg);
}

void starpu_data_release_on_node(starpu_data_handle_t handle, int node) {
    under_handle_lock([] {});
    hidden_by<starpu_data_release_on_node>()(handle, node);
}

void starpu_data_unregister_submit(starpu_data_handle_t handle) {
    under_handle_lock([] {});
    hidden_by<starpu_data_unregister_submit>()(handle);
}
}

}  // namespace inlay::test::stand_in
