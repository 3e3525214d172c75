import pytest

from tests.system import faults


@pytest.mark.parametrize(("setup", "kinds"), [("embedded", 7), ("production", 9)])
def test_after_one_fault_of_each_kind_every_accepted_run_is_whole(setup, kinds):
    struck, runs, wrong = faults.inject(setup, kinds, seed=1)
    assert (len(struck), wrong) == (kinds, [])
    assert runs >= faults.IN_FLIGHT
