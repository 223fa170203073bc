import random

import pytest
from random_domains import random_problem

from ifalcon.model.beliefs import Beliefs
from ifalcon.model.dynamics import Dynamics


@pytest.mark.parametrize("seed", range(60))
def test_following_actions_derives_what_starting_afresh_does(seed):
    rng = random.Random(seed)
    dynamics = Dynamics(Beliefs.of(random_problem(seed, derived=True, numeric=seed % 2 == 0)))
    for _ in range(12):
        if options := dynamics.options():
            dynamics.apply(rng.choice(options))

        assert set(dynamics.beliefs.facts) == set(Dynamics(dynamics.beliefs.copy()).beliefs.facts)
