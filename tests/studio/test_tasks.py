from mocapstudio.studio.messages import Messages
from mocapstudio.studio.tasks import Tasks


def test_a_result_may_collect_the_others_and_each_is_taken_once():
    tasks, taken = Tasks(Messages()), []
    tasks.start("first", "", lambda _: 1, lambda one: (taken.append(one), tasks.collect()))
    tasks.start("second", "", lambda _: 2, taken.append)
    tasks.wait()
    tasks.collect()
    assert taken == [1, 2] and not tasks.running
