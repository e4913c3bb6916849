"""Word spotting across the stored cases."""

import heapq
from dataclasses import dataclass

from appliance.store import audit, cases, samples
from appliance.work.service import Service
from models.text.spotting import WORTH_SHOWING, Query, WordIndex, search
from scanner.page import Box

CASES_PER_SEARCH = 500
"""Every word of every case is scored, so a search goes back this far and offers to go on."""
HITS_SHOWN = 24


@dataclass(frozen=True)
class WordHit:
    case_id: int
    position: int
    page: int
    box: Box
    """In the pixels of `Page.grey`."""
    score: float


def spot(service: Service, actor: str, query: Query, before: int | None = None) -> tuple[list[WordHit], int | None]:
    """Return the best hits in the newest cases, and the `before` that goes on to older ones if there are any."""
    with service.store.writing() as db:
        audit.record(db, actor, "search.spotted")
        case_ids = cases.newest_of_text(db, CASES_PER_SEARCH + 1, before)
    word_hits = []
    searched: set[int] = set()
    for case_id in case_ids[:CASES_PER_SEARCH]:
        with service.store.reading() as db:
            fresh = [(at, each) for at, each in enumerate(cases.sample_ids(db, case_id)) if each not in searched]
            indexes = [(position, samples.words(db, sample_id)) for position, sample_id in fresh]
        searched.update(sample_id for _, sample_id in fresh)
        for position, index in indexes:
            hits = search(query, WordIndex.from_bytes(index)) if index else []
            good = (hit for hit in hits[:HITS_SHOWN] if hit.score >= WORTH_SHOWING)
            word_hits += [WordHit(case_id, position, hit.page, hit.page_box, hit.score) for hit in good]
    older = case_ids[CASES_PER_SEARCH - 1] if len(case_ids) > CASES_PER_SEARCH else None
    return heapq.nlargest(HITS_SHOWN, word_hits, key=lambda each: each.score), older
