"""A running condor_gpu_utilization, allot's or HTCondor's, and the ads that it prints."""

import re

from support.talker import Talker

PROGRAM = "libexec/allot/condor/condor_gpu_utilization"
BUSY, PEAK = "UptimeGPUsSeconds", "UptimeGPUsMemoryPeakUsage"


def parse_ads(lines):
    ad = {}
    for line in lines:
        if line.startswith("- "):
            yield {**ad, "tag": line[2:].strip()}
            ad = {}
        else:
            name, value = line.strip().split(" = ", 1)
            ad[name] = value if name == "SlotMergeConstraint" else float(value)


def merges_into(ad, assigned):
    pattern = re.fullmatch(r'regexp\("(.*)", AssignedGPUs, "i"\)', ad["SlotMergeConstraint"])[1]
    return bool(re.search(pattern, assigned, re.IGNORECASE))


class Monitor(Talker):
    def __init__(self, program, driver, seconds, **variables):
        environment = {"_CONDOR_ALLOT_USAGE_INTERVAL": str(seconds), **variables}
        super().__init__([program], {**driver.environment, **environment}, parse_ads)
        self.driver = driver

    def ad_of(self, label, **fields):
        """The next ad for a slot that holds that device under its full id."""
        return self.until(
            lambda ad: merges_into(ad, self.driver.id(label)) and fields.items() <= ad.items()
        )
