"""Reading what `allot doctor -json` prints."""

import json


class Diagnosis:
    def __init__(self, printed, driver):
        self.report = json.loads(printed)
        self.driver = driver
        self.faults = self.report["faults"]
        self.codes = [fault["code"] for fault in self.faults]
        self.notes = [note["code"] for note in self.report["notes"]]

    @property
    def sees(self):
        """The labels of the devices that it says are seen, in their order."""
        seen = [gpu for gpu in self.report["gpus"] if gpu["seen_as"] is not None]
        return self.driver.labels(g["uuid"] for g in sorted(seen, key=lambda g: g["seen_as"]))

    def mend(self, environment):
        """The environment with every fault's variables set or removed."""
        changes = {name: value for fault in self.faults for name, value in fault["set"].items()}
        return {k: v for k, v in {**environment, **changes}.items() if v is not None}


def diagnose(allot, environment=None, *words):
    result = allot("doctor", "-json", *words, env=environment, status=None)
    diagnosis = Diagnosis(result.stdout, allot.driver)
    assert (result.returncode, result.stderr) == (1 if diagnosis.faults else 0, "")
    return diagnosis
