"""HTCondor's side of test_classad.py, run by the conda environment's Python.

It answers each line of `MY <tab> TARGET <tab> EXPRESSION` with a line of JSON: the value, and the
expression as printed in the new syntax, the old syntax and JSON.
"""

import json
import sys

import classad2
import htcondor2  # noqa: F401 (importing it adds the functions that HTCondor's tools have)


def value_of(source, my, target):
    def simplified(text):
        return classad2.ExprTree(text).simplify(my, target)

    try:
        # The bindings crash when handed a computed list or ad, so ClassAd code prints those.
        if repr(simplified(f"isList({source}) || isClassAd({source})")) == "true":
            return simplified(f"string({source})").eval()
        return repr(simplified(source))
    except classad2.ClassAdException:
        return "error"


def answer(source, my, target):
    try:
        holder = classad2.ClassAd(f"[x = {source}]")
    except classad2.ClassAdException:
        return {"value": "refused"}
    return {
        "value": value_of(source, my, target),
        "new": repr(holder)[len("[ x = "):-len(" ]")],
        "old": holder.printOld()[len("x = "):-1],
        "json": json.loads(holder.printJson())["x"],
    }


for line in sys.stdin:
    my_text, target_text, expression = line.rstrip("\n").split("\t")
    target_ad = classad2.ClassAd(target_text) if target_text else None
    print(json.dumps(answer(expression, classad2.ClassAd(my_text), target_ad)), flush=True)
