import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import kronwave as kw

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def configured():
    """`kw.configure`, whose options are undone after the test."""
    yield kw.configure
    kw.configure(portable=False, max_memory=None, max_work=None, fast=False)
