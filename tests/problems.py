"""The bundled domains, and libraries learned for them, for any test that needs a real task."""

from functools import cache

import ifalcon
from ifalcon.experiments import bundled


@cache
def domain(name):
    return ifalcon.parse_domain(bundled.domain_text(name))


def problem(name, size, seed=0):
    return ifalcon.parse_problem(bundled.problem_text(name, size, seed), domain(name))


def parse(domain_text, problem_text):
    return ifalcon.parse_problem(problem_text, ifalcon.parse_domain(domain_text))


@cache
def training(name):
    return ifalcon.learn([problem(name, size, seed) for size in range(3, 9) for seed in range(2)])


def library(name):
    return training(name).library.copy()
