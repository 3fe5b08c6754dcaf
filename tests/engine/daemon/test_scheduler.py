from fim_lsp.engine.daemon.scheduler import Scheduler
from fim_lsp.engine.interface import Warm
from fim_lsp.prompt.hole import Budget, Frame, Hole

HOLE = Hole(Frame("", "", Budget(1, 1)), "")
KEY, IDLE = (Warm(HOLE), "waited"), (Warm(HOLE), "background")


def test_the_client_being_typed_in_goes_first_and_no_order_is_lost():
    scheduler, served = Scheduler(), []
    for client, task in enumerate([KEY, IDLE, KEY, IDLE]):
        scheduler.put(client, 1, *task)
    while scheduler.busy:
        served.append((job := scheduler.take()).client)
        assert not scheduler.must_yield(job)
        scheduler.finish(job)
    assert served == [2, 0, 3, 1]


def test_a_key_gives_way_to_another_client_once_and_idle_work_always():
    for task, again in ((KEY, False), (IDLE, True)):
        scheduler = Scheduler()
        scheduler.put(1, 1, *task)
        job = scheduler.take()
        scheduler.put(2, 1, *IDLE)
        assert not scheduler.must_yield(job)
        scheduler.put(2, 2, *KEY)
        assert scheduler.must_yield(job)
        job.patient = False
        assert scheduler.must_yield(job) == again


def test_a_newer_order_of_the_same_client_takes_the_place():
    scheduler = Scheduler()
    scheduler.put(1, 1, *KEY)
    job = scheduler.take()
    scheduler.put(1, 2, *IDLE)
    assert scheduler.must_yield(job)
    scheduler.finish(job)
    assert scheduler.take().order == 2
