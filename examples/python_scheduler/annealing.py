"""Simulated annealing over where the groups end, their stripes, and which weights are staged."""

import math
import random

from carina import sdk


class Annealing(sdk.Scheduler):
    """Anneals the groups, the stripes and the staging."""

    name = "annealing"
    steps = sdk.option(1500, "How many changes to try.", minimum=0)
    seed = sdk.option(0, "Of the random changes.")

    def schedule(self, problem: sdk.Problem) -> sdk.Schedule:
        """Changes one task's (ends a group, stripe rows, staged) at a time."""
        order = [group.tasks[0] for group in problem.baseline().groups]
        rng, budget = random.Random(self.seed), problem.budget_bytes() or math.inf

        def energy(state: list[tuple[bool, int, bool]]) -> float:
            result = problem.evaluate(build(problem, order, state))
            excess = max(result.sram_bytes / budget - 1, 0)  # Any fit beats any misfit.
            return math.log(result.cycles + 1) + (20 + 10 * excess if excess else 0)

        starts = [[(ends, 1, False)] * len(order) for ends in (True, False)]
        best = now = min((energy(state), state) for state in starts)
        for step in range(self.steps if order else 0):
            state = list(now[1])
            change = rng.random() < 0.5, rng.choice((1, 2, 4, 8)), rng.random() < 0.5
            state[rng.randrange(len(state))] = change
            tried = energy(state), state
            if tried[0] - now[0] <= 0.02 * (1 - step / self.steps) * rng.expovariate(1):
                now, best = tried, min(best, tried)
        return build(problem, order, best[1])


def build(
    problem: sdk.Problem, order: list[int], state: list[tuple[bool, int, bool]]
) -> sdk.Schedule:
    """Returns the schedule that a state stands for."""
    schedule, tasks = problem.baseline(), problem.workload().tasks
    groups: list[list[int]] = [[]]
    for task, (ends, rows, staged) in zip(order, state, strict=True):
        alone = bool(problem.refuse_grouping(task))
        if alone:
            groups.append([])
        groups[-1].append(task)
        if not alone and (len(groups[-1]) > 1 or not ends):
            schedule.tasks[task].stripe_rows = rows * tasks[task].row_granule
        schedule.tasks[task].staged = staged and tasks[task].on_npu()
        if ends or alone:
            groups.append([])
    schedule.groups = [sdk.Group(group) for group in groups if group]
    return schedule
