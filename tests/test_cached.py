"""A property that is worked out once, and holds no lock meanwhile."""

import threading

from groundcall.core.cached import cached_property
from tests.support.children import Child


class Slow:
    def __init__(self, work):
        self._work = work

    @cached_property
    def value(self):
        return self._work()


def test_it_is_worked_out_once_for_each_instance():
    first, second = Slow(object), Slow(object)

    assert first.value is first.value
    assert first.value is not second.value


def test_a_child_can_use_it_although_a_thread_was_working_it_out_at_the_fork():
    has_begun, may_end = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: Slow(lambda: (has_begun.set(), may_end.wait())).value)
    thread.start()
    has_begun.wait()
    try:
        with Child(lambda: Slow(lambda: "ready").value) as child:
            assert child.result() == "ready"
    finally:
        may_end.set()
        thread.join()
