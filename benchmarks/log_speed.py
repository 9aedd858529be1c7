"""How the time to read and redact a log grows from 2 MB to 20 MB, with the error in the middle.

python benchmarks/log_speed.py
"""

import sys
import time
from pathlib import Path

from kb.logs import read_log
from kb.redact import redact

PASTES = Path(__file__).parents[1] / "tests" / "pastes"
SIZES = (2_000_000, 20_000_000)
WORST_RATIO = 12
RUNS = 3


def seconds_for(text: str) -> float:
    start = time.process_time()
    cause = read_log(redact(text)).cause
    if not (cause and cause.message.startswith("Bfloat16")):
        sys.exit(f"The error was not found in {len(text)} characters.")
    return time.process_time() - start


def main() -> None:
    healthy, failure = (next(PASTES.glob(f"{n}-*")).read_text(encoding="utf-8") for n in ("20", "01"))
    ratios = []
    for shape, newline in (("many lines", "\n"), ("one line", " ")):
        halves = (healthy * (size // 2 // len(healthy)) for size in SIZES)
        texts = ((half + failure + half).replace("\n", newline) for half in halves)
        small, large = (min(seconds_for(text) for _ in range(RUNS)) for text in texts)
        ratios.append(large / small)
        print(f"{shape}: 2 MB {small:.2f} s, 20 MB {large:.2f} s, ratio {ratios[-1]:.1f}")
    sys.exit(max(ratios) > WORST_RATIO)


if __name__ == "__main__":
    main()
