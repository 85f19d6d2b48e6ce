"""A scheduler that cuts whatever can be cut into strips, at random, to try the host's rewriting."""

import random

from carina import sdk


class RandomStrips(sdk.Scheduler):
    def schedule(self, problem):
        tasks, choices = problem.workload().tasks, problem.baseline()
        dice = random.Random(sum(view.shape.w for task in tasks for view in task.outputs))
        order = problem.order(list(range(len(tasks))))
        strips, begin = [], 0
        while begin < len(tasks):
            end = begin
            while end < min(len(tasks), begin + 12) and not problem.refuse_grouping(end):
                if not tasks[end].allows_strips or (end > begin and dice.random() < 0.1):
                    break
                end += 1
            tiling = sdk.Tiling(dice.randint(2, 4), dice.randint(1, 3))
            while end > begin:
                if problem.strip_bytes(order, range(begin, end), choices, tiling) is not None:
                    strips.append(sdk.Strips([tasks[i].id for i in range(begin, end)], tiling))
                    break
                end -= 1
            begin = max(end, begin + 1)
        cut = problem.with_strips(strips)
        schedule, groups = cut.baseline(), []
        for index, task in enumerate(cut.workload().tasks):
            schedule.tasks[index].stripe_rows = dice.choice((0, 1, 2, 3)) * task.row_granule
            joins = groups and not cut.refuse_grouping(index) and not cut.refuse_grouping(index - 1)
            if joins and dice.random() < 0.7:
                groups[-1].append(index)
            else:
                groups.append([index])
        schedule.groups = [sdk.Group(each, dice.random() < 0.3) for each in groups]
        return schedule
