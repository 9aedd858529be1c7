"""The share of real error reports that the starter cards alone answer as known, with a sample to read.

python benchmarks/card_coverage.py CORPUS_FOLDER [SEED]
"""

import random
import sys
import tempfile
from pathlib import Path

from corpus import corpus, pasted_log

from kb import KnowledgeBase, Verdict
from kb.logs import read_log

SAMPLE = 40


def main(folder: Path, seed: int) -> None:
    reports = corpus(folder, "ml-reports")
    with tempfile.TemporaryDirectory() as empty, KnowledgeBase(Path(empty, "kb.db"), cards=empty) as cards:
        logs = {url: pasted_log(report.get("body") or "") for url, report in reports.items()}
        answers = {url: cards.search(log) for url, log in logs.items() if read_log(log).cause}
    known = [url for url, answer in answers.items() if answer.verdict is Verdict.KNOWN]
    for url in random.Random(seed).sample(known, SAMPLE):
        answer, match = answers[url], answers[url].matches[0]
        print(f"{url} {reports[url]['title'][:90]}\n  {answer.cause.headline[:170]}")
        print(f"  {match.confidence:.2f} {match.title}: {match.fix and match.fix.summary}")
        if match.fix and match.fix.applies_when:
            print(f"  only if: {match.fix.applies_when}")
    print(
        f"known: {len(known)} of {len(answers)} reports with a root cause ({len(known) / len(answers):.1%})"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
