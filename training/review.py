"""Name the labels that do not run: `python -m training.review FILE...`."""

import random
import sys
from pathlib import Path

from training.examples import written_packs


def main(files: list[str]) -> int:
    packs = (pack for file in files for pack in written_packs(Path(file), random.Random(1)))
    faults = [fault for pack in packs for fault in pack["rejected"]]
    print("\n".join(faults) or "Every label runs.")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
