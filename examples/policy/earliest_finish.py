"""Gives each task to the worker that would finish it first. Each runs its own tasks by priority."""

import heapq


class Policy:
    def __init__(self, machine):
        self.machine = machine
        self.transfer_weight = float(machine.option("transfer_weight", "1"))
        self.queues = [[] for _ in machine.workers]
        self.backlog = [0.0 for _ in machine.workers]
        self.arrivals = 0

    def ready(self, task):
        able = (worker for worker in range(len(self.queues)) if task.can_run(worker))
        best = min(able, key=lambda worker: self.finish(task, worker))
        self.arrivals += 1
        heapq.heappush(self.queues[best], (-task.priority, self.arrivals, task))
        self.backlog[best] += task.seconds(best)
        task.prefetch(best)

    def idle(self, worker):
        if not self.queues[worker]:
            return None
        _, _, task = heapq.heappop(self.queues[worker])
        self.backlog[worker] -= task.seconds(worker)
        return task

    def finish(self, task, worker):
        free = self.machine.free_in(worker) + self.backlog[worker]
        return free + self.transfer_weight * task.transfer_seconds(worker) + task.seconds(worker)
