import pytest

import gtr_ctrl


@pytest.fixture(scope="package")
def metal_corpus(tabs, tmp_path_factory):
    """A corpus in which every song is labelled metal."""
    directory = tmp_path_factory.mktemp("metal")
    (directory / "labels.csv").write_text("artist,genre\n" + "".join(f"Band {n},metal\n" for n in range(20)))
    gtr_ctrl.prepare(tabs, directory, directory / "labels.csv")
    return directory
