"""How often /drivers names a planted cause first, and how often it claims one where there is none.

python -m benchmarks.drivers [FIRST_SEED] [COUNT]
"""

import re
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from agent_ama.analysis.analyse import analyse
from agent_ama.events import Analysis
from agent_ama.profile.profiler import Profile
from agent_ama.settings import Settings
from benchmarks.planted_changes import make
from database import initialize_database


def claimed(seed, is_planted):
    """The case, and the values that the answer names as its first cause."""
    with tempfile.TemporaryDirectory() as folder:
        case = make(path := Path(folder, "sales.db"), seed, is_planted)
        with closing(initialize_database([path], Settings())) as database:
            text = analyse(Analysis("drivers", (), case.sql), Profile(database)).text
    said = re.search(r"What stands out is (.*?),", text)
    return case, set(re.findall(r"[a-z]+\d+", said[1])) if said else set()


def main(first=0, count=200):
    for is_planted, heading in ((True, "Cause named first"), (False, "Cause claimed")):
        hits, cases = Counter(), Counter()
        for seed in range(first, first + count):
            case, named = claimed(seed, is_planted)
            kinds = [
                "all",
                case.kind,
                "lumpy" if case.is_lumpy else "even",
                f"{case.months} months",
            ]
            kinds += [f"{len(case.cause)} columns"] if is_planted else []
            cases.update(kinds)
            hits.update(kinds if (named == case.cause) == is_planted else ())
            if named != case.cause:
                print(
                    f"seed {seed}: {', '.join(kinds[1:])}: {sorted(case.cause)}, but {sorted(named)}",
                    flush=True,
                )
        print(
            f"{heading}: "
            + "; ".join(f"{kind} {hits[kind]}/{cases[kind]}" for kind in sorted(cases)),
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
