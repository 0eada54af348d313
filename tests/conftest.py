"""Where the programs under test are. `./test` installs them and sets these variables."""

import os
import signal
from pathlib import Path

import pytest

from support.allot import Allot, copy_tree
from support.discovery import PROGRAM, Discovery
from support.fake_driver import FakeDriver
from support.team import Team


def pytest_configure(config):
    """Under nohup or in the background, programs would inherit signals as ignored, and the tests
    that send one would wait for ever. Workers inherit what is set here."""
    if hasattr(config, "workerinput"):
        return
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGTSTP,
                   signal.SIGTTIN, signal.SIGTTOU):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)


def folder_named_by(variable):
    if variable not in os.environ:
        pytest.fail(f"{variable} is not set: run the tests through ./test", pytrace=False)
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def prefix():
    """The installed tree: bin/allot and libexec/allot/."""
    return folder_named_by("ALLOT_TEST_PREFIX")


@pytest.fixture(scope="session")
def build():
    """The build tree, which holds the fake driver and the tests' own programs."""
    return folder_named_by("ALLOT_TEST_BUILD")


@pytest.fixture(scope="session")
def conda():
    """The conda environment with HTCondor's tools and other real programs."""
    return folder_named_by("ALLOT_TEST_CONDA")


@pytest.fixture
def fake_driver(build, tmp_path):
    """Lays out fake drivers: fake_driver("a", "b", "gpu A fault=lost")."""
    drivers = []

    def lay_out(*parts):
        drivers.append(FakeDriver(build, tmp_path / f"driver{len(drivers)}", *parts))
        return drivers[-1]

    yield lay_out
    for driver in drivers:
        driver.close()


@pytest.fixture
def discovery(prefix, fake_driver):
    """Our discovery program on a fake machine: discovery("a", "b").list("-extra")."""

    def on(*parts):
        driver = fake_driver(*parts)
        return Discovery(prefix / PROGRAM, driver.environment, driver)

    return on


@pytest.fixture
def allot_on(prefix, fake_driver, tmp_path):
    """allot with a home of its own on a fake machine: allot_on("a", "b", config="NUM_CPUS = 2")."""
    made = []

    def on(*parts, config="", own_tree=False):
        tree = copy_tree(prefix, tmp_path / f"tree{len(made)}") if own_tree else prefix
        made.append(Allot(tree, tmp_path / f"allot{len(made)}", fake_driver(*parts), config))
        return made[-1]

    yield on
    for each in made:
        each.close()


@pytest.fixture
def allot(allot_on):
    """The same on four cards."""
    return allot_on("four-cards")


@pytest.fixture
def team_on(prefix, build):
    """A machine with three users, whose system daemon is yet to start: team_on("a").start()."""
    made = []

    def on(*parts, **more):
        made.append(Team(prefix, build, *parts, **more))
        return made[-1]

    yield on
    for each in made:
        each.close()


@pytest.fixture
def team(team_on):
    """The same on four cards, started."""
    return team_on("four-cards").start()
