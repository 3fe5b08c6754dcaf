from fim_lsp.engine.desk import Desk
from fim_lsp.engine.interface import Task
from fim_lsp.prompt.hole import Budget, Frame, Hole

HOLE = Hole(Frame("", "", Budget(1, 1)), "")
KEY, IDLE = Task(HOLE), Task(HOLE, background=True)


def test_the_window_being_typed_in_goes_first_and_no_order_is_lost():
    desk, served = Desk(), []
    for window, task in enumerate([KEY, IDLE, KEY, IDLE]):
        desk.put(window, 1, task)
    while desk.busy:
        served.append((job := desk.take()).window)
        assert not desk.must_yield(job)
        desk.finish(job)
    assert served == [2, 0, 3, 1]


def test_a_key_gives_way_to_another_window_once_and_idle_work_always():
    for task, again in ((KEY, False), (IDLE, True)):
        desk = Desk()
        desk.put(1, 1, task)
        job = desk.take()
        desk.put(2, 1, IDLE)
        assert not desk.must_yield(job)
        desk.put(2, 2, KEY)
        assert desk.must_yield(job)
        job.patient = False
        assert desk.must_yield(job) == again


def test_a_newer_order_of_the_same_window_takes_the_place():
    desk = Desk()
    desk.put(1, 1, KEY)
    job = desk.take()
    desk.put(1, 2, IDLE)
    assert desk.must_yield(job)
    desk.finish(job)
    assert desk.take().order == 2
