import itertools
import subprocess

import pytest

from support.pool import Pool


@pytest.fixture
def start_pool(prefix, fake_driver, tmp_path, request):
    """Starts real pools: start_pool("a", "b", config="...", allot=False).

    The parts describe the machine, as for fake_driver. The site has `use FEATURE : GPUs` unless
    `gpus` says otherwise, then `config`, then what `allot pool-config` prints for `options`.
    """
    numbers = itertools.count()

    def start(*parts, gpus="use FEATURE : GPUs", config="", allot=True, options=(), folders=()):
        program = prefix / "bin/allot"
        configs = [f"{gpus}\n{config}"]
        if allot:
            configs.append(subprocess.check_output([program, "pool-config", *options], text=True))
        folder = tmp_path / f"pool{next(numbers)}"
        pool = Pool(folder, fake_driver(*parts), configs, [prefix, *folders], [program])
        request.addfinalizer(pool.close)
        return pool

    return start
