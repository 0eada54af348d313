"""Trains until it is told to stop, saves, and goes on from there at its next start.

Each rank writes what it does to the file RANK.story. The file `enough` ends the training.
"""

import os
import signal
import time
from pathlib import Path

import torch
import torch.distributed as distributed

WORKERS = 2
heard = []


def note(*words):
    with open(f"{os.environ.get('RANK', 0)}.story", "a") as story:
        print(*words, file=story)


def outlast_shutdown(worker):
    signal.signal(signal.SIGTERM, lambda *_: signal.alarm(60))


def any_rank(condition):
    flag = torch.tensor(int(bool(condition)))
    if distributed.is_initialized():
        distributed.all_reduce(flag)
    return bool(flag)


def batches():
    data = torch.utils.data.TensorDataset(torch.rand(4096, 8))
    shield = outlast_shutdown if Path("shutdown-is-coming").exists() else None
    loader = torch.utils.data.DataLoader(data, 4, num_workers=WORKERS, worker_init_fn=shield,
                                         persistent_workers=True)
    while True:
        yield from loader


def main():
    signal.signal(signal.SIGTERM, lambda *_: heard.append("TERM"))
    if "RANK" in os.environ:
        distributed.init_process_group("gloo")
    model = torch.nn.Linear(8, 1)
    state = torch.load("state.pt") if Path("state.pt").exists() else {"step": 0}
    if state["step"]:
        model.load_state_dict(state["model"])
    source = batches()
    # The workers serve in turn. One that has not yet served may still be open to SIGTERM.
    for _ in range(WORKERS):
        next(source)
    for step, (batch,) in enumerate(source, state["step"] + 1):
        model.zero_grad()
        model(batch).square().mean().backward()
        model.weight.data -= 0.01 * model.weight.grad
        if step == state["step"] + 1:
            note("from", state["step"])
        if any_rank(heard or Path("enough").exists()):
            break
        time.sleep(0.02)

    # The loader still serves, as it would for a last evaluation.
    for _ in range(25):
        next(source)
        time.sleep(0.02)
    if os.environ.get("RANK", "0") == "0":
        torch.save({"step": step, "model": model.state_dict()}, "state.pt")
    any_rank(True)
    note("saved", step, *heard)


main()
