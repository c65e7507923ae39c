import pytest

from tests.faults import fault_run


@pytest.mark.parametrize("on_postgres", [False, True], ids=["sqlite", "postgres"])
def test_nothing_is_lost_or_made_twice(tmp_path, on_postgres):
    wrongs, faults = fault_run(tmp_path, requests=30, on_postgres=on_postgres, seed=1, batches_between_disasters=1)
    assert wrongs == {}
    assert faults["kill"] and faults["fill_disk"] and faults["restart_database"] == on_postgres
    assert faults["damaged clone"] and faults["slow download"] and faults["most writes in 60 s"] > 50
