from tests.chaos import storm


def test_a_short_storm_loses_and_doubles_nothing(tmp_path):
    faults, account = storm.run(tmp_path, short=True)
    assert faults == {}, account
