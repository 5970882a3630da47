import gc

import pytest

from gtr_ctrl.utils.garbage_collection import pause_garbage_collection


def test_pause_restores_the_previous_state_when_nested_and_after_an_error():
    with pytest.raises(ZeroDivisionError), pause_garbage_collection():
        with pause_garbage_collection():
            assert not gc.isenabled()
        assert not gc.isenabled()
        raise ZeroDivisionError
    assert gc.isenabled()
