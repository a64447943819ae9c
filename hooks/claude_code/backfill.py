"""`backfill`: the newest use of each skill, from the transcripts of every account."""

import os
import sys
from collections.abc import Iterator
from multiprocessing import Pool

from ...schemas.errors import Refusal
from ...schemas.text import count, safe
from ...schemas.values import MAX_NAME
from ..registry import Options
from .install import accounts
from .transcripts import Tally, scan

MOST_WORKERS = 4


def _roots(named: list[str]) -> list[str]:
    roots = [os.path.abspath(os.path.expanduser(folder)) for folder in named]
    if missing := [root for root in roots if not os.path.isdir(root)]:
        raise Refusal(f"{missing[0]} is not a folder.")
    return roots or accounts.used()


def _transcripts(top: str, excluded: list[str], seen: set[str], tally: Tally) -> Iterator[str]:
    def unreadable(_: OSError) -> None:
        tally.unreadable += 1

    for folder, folders, names in os.walk(top, onerror=unreadable, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen or any(text in f"{path}/" for text in excluded for path in (folder, real)):
            folders.clear()
            continue
        seen.add(real)
        for path in (f"{folder}/{name}" for name in names if name.endswith(".jsonl")):
            if any(text in path for text in excluded):
                continue
            if os.path.isfile(path):
                yield path
            else:
                tally.unreadable += 1


def _scan_all(root: str, transcripts: list[str], tally: Tally) -> None:
    with Pool(min(MOST_WORKERS, os.cpu_count() or 1)) as pool:
        results = pool.imap_unordered(scan, transcripts, chunksize=1 + len(transcripts) // 200)
        if sys.stderr.isatty():
            from tqdm import tqdm

            results = tqdm(results, safe(root), len(transcripts), leave=False, unit=" files")
        for result in results:
            tally.add(result)


def skill_dates(options: Options) -> dict[str, float]:
    excluded = options.get("exclude", [])
    total = Tally()
    seen: set[str] = set()
    roots = _roots(options.get("root", []))
    for root in roots:
        top = f"{root}/projects" if os.path.isdir(f"{root}/projects") else root
        if os.path.realpath(top) in seen:
            print(safe(f"{root}: skipped, already scanned"))
            continue
        tally = Tally()
        transcripts = list(_transcripts(top, excluded, seen, tally))
        _scan_all(root, transcripts, tally)
        counts = [count(len(transcripts), "transcript"), count(tally.runs, "skill run")]
        counts += [count(tally.torn, "torn line")] * bool(tally.torn)
        counts += [count(tally.unreadable, "unreadable file")] * bool(tally.unreadable)
        print(safe(f"{root}: {', '.join(counts)}"), flush=True)
        total.add(tally)
    if not roots:
        print("No folder of transcripts was found; name one with --root DIR.")
    return {name: used for name, used in sorted(total.dates.items()) if len(name) <= MAX_NAME}
