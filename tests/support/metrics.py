"""Reads what `allot metrics` prints."""

import json
import re

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)=("(?:[^"\\]|\\["\\])*")(?:,|$)')


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.split("\n")[:-1]:
            if not line.startswith("# "):
                name, labels, value = SAMPLE.fullmatch(line).groups("")
                assert not LABEL.sub("", labels), line
                labels = {key: json.loads(quoted) for key, quoted in LABEL.findall(labels)}
                self.samples.append((name.removeprefix("allot_"), labels, float(value)))

    def __call__(self, metric, *keys):
        """The metric's values by those labels, which must tell its samples apart."""
        found = [(tuple(labels.get(key) for key in keys), value)
                 for name, labels, value in self.samples if name == metric]
        values = {key[0] if len(key) == 1 else key: value for key, value in found}
        assert len(values) == len(found), found
        return values

    def up(self):
        """Whether the scheduler and the driver are."""
        return self("scheduler_up")[()], self("driver_up")[()]

    def states(self):
        return dict(key for key, value in self("gpu_state", "gpu", "state").items() if value)

    def holders(self):
        return set(self("gpu_job_info", "gpu", "job_id", "user"))
