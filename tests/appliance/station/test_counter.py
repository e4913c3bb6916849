"""The counter's state machine, on a real store, with each analysis made only once for the whole file."""

import copy
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from appliance.cheques import Cheque
from appliance.samples import Original, Provenance
from appliance.settings import Settings
from appliance.station.counter import Counter
from appliance.station.states import SIDES, Answered, Collecting, Interrupted, Refused
from appliance.store import audit, cases, vault
from appliance.store.bank import accounts
from appliance.store.database import Conflict
from appliance.work import casework, enrolment, export, jobs
from appliance.work.doubts import Doubt
from appliance.work.enrolment import PersonName
from appliance.work.service import Service
from firmware.panel import Panel
from scanner.devices.faults import Jammed
from scanner.errors import SamehandError
from tests.appliance.rig import BLANK, PATIENCE, isolated, lit, sheet, signature, stacked

KNOWN, SAME, OTHER, LINE = sheet(1, 0), sheet(1, 1), sheet(2, 1), sheet(3, 3, lines=1)
BROKEN = Original("broken.png", b"no picture")


class RememberingWorker:
    """Runs each job in this process, and answers a repeated one from memory."""

    def __init__(self):
        self.outcomes, self.pages = {}, {}

    def call(self, function, *arguments, feed=None, cancel=None):
        arguments = arguments if feed is None else (tuple(feed), *arguments)
        if function is jobs.extract:
            arguments = (*arguments[:3], self.pages)
        key = function, repr(arguments[:3]), tuple(getattr(arguments[0], "originals", arguments[0]))
        if key not in self.outcomes:
            try:
                self.outcomes[key] = function(*arguments)
                self.pages |= getattr(self.outcomes[key], "by_page", {})
            except SamehandError as error:
                self.outcomes[key] = error
        if isinstance(self.outcomes[key], SamehandError):
            raise copy.deepcopy(self.outcomes[key])
        return self.outcomes[key]


class Host:
    """A device whose scanner is a list of sheets and faults."""

    starting, working = False, True

    def __init__(self, store):
        self.settings, self.counter_worker = Settings(), RememberingWorker()
        self.service = Service(store, self.settings, self.counter_worker)
        self.panel = Panel(None, *[lambda: None] * 4)
        self.counter = Counter(self)

    def scan(self, stack, progress, cancel, before):
        for each in stack:
            if isinstance(each, Exception):
                raise each
            yield each

    def do(self, action, *arguments):
        getattr(self.counter, action)("clerk", *arguments)
        self.counter.wait_until_idle(PATIENCE)
        return self.counter.visit

    def stored(self, case_id):
        with self.service.store.reading() as db:
            return cases.get(db, case_id)

    def time_out(self):
        if timer := self.counter._timer:
            timer.function(*timer.args)

    def restart(self):
        self.counter = Counter(self)
        self.counter.publish_state()


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    with isolated(tmp_path_factory.mktemp("counter")) as (data, _), vault.open_unattended(data) as store:
        host = Host(store)
        signed = host.service.extract_sample([signature(1, 0)], "signature")
        host.person = enrolment.enrol(host.service, "clerk", PersonName("Ann"), [signed]).person
        with store.writing() as db:
            accounts.open_for(db, "clerk", "7", "any", [host.person.id])
        yield host
        host.counter.clear()
        host.panel.close()


@pytest.fixture
def host(device):
    device.counter.clear()
    device.counter.set_kind(None, "text")
    return device


def answered(host, known, questioned):
    host.do("upload", "known", [known])
    return host.do("upload", "questioned", [questioned]).case


def test_added_writing_cannot_outvote_the_writing_in_question(host, tmp_path):
    answered(host, KNOWN, LINE)
    case = host.do("upload", "questioned", [SAME]).case
    assert (case.light, case.status, case.answer.result.ratio) == ("amber", "referred", None)
    assert case.answer.result.doubt and [each.page for each in case.answer.result.marks[0].other_hand] == [1]
    (tmp_path / "case.zip").write_bytes(export.export(host.service.store, "Eve", case.id))
    assert export.recompute(export.verify(tmp_path / "case.zip")).ratio is None
    assert host.do("go_on").case.answer.result.one_hand


def test_writing_that_is_added_in_the_same_hand_counts(host):
    answered(host, KNOWN, sheet(1, 3, lines=1))
    case = host.do("upload", "questioned", [SAME]).case
    assert case.light == "green" and len(case.samples[0].files) == 2


@pytest.mark.parametrize(("side", "again"), [("known", KNOWN), ("questioned", SAME)])
def test_the_same_file_again_is_named_and_counts_once(host, side, again):
    first = answered(host, KNOWN, SAME)
    visit = host.do("upload", side, [replace(again, name="again.png")])
    (repeat,) = visit.set_aside(side)
    assert repeat.problem.__notes__ == ["again.png"] and again.name in str(repeat.problem)
    assert visit.case is first


def test_a_known_sample_in_two_hands_is_withheld_and_not_enrolled_until_one_is_marked(host):
    both = stacked(KNOWN, OTHER)
    case = answered(host, both, SAME)
    assert case.answer.result.ratio is None and case.doubted_known == 1
    with pytest.raises(Conflict, match="two hands"):
        enrolment.enrol_from_case(host.service, "clerk", case.id, PersonName("Both"), Provenance())
    with pytest.raises(Doubt, match="two hands"):
        enrolment.enrol_files(host.service, "clerk", PersonName("Both"), [[both]], "text", Provenance())
    (part,) = host.counter.visit.parts["known"]
    assert host.do("mark", part, 0, [(0, 0, part.pages[0].width, part.pages[0].height // 2)]).case.light == "green"


@pytest.mark.parametrize("ending", ["finish", "clear", "scan", "time out", "restart", "another try"])
def test_red_reaches_an_examiner_however_the_visit_ends(host, ending):
    red = answered(host, KNOWN, OTHER)
    endings = {
        "finish": lambda: host.do("finish"),
        "clear": host.counter.clear,
        "scan": lambda: (host.counter.press_scan([]), host.counter.wait_until_idle(PATIENCE)),
        "time out": host.time_out,
        "restart": host.restart,
        "another try": lambda: host.do("upload", "known", [LINE]),
    }
    endings[ending]()
    assert red.light == "red" and host.counter.visit.case != red and host.stored(red.id).status == "referred"


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("bad", [BLANK, BROKEN])
def test_a_bad_file_is_named_at_once_and_costs_no_good_one(host, side, bad):
    assert not host.do("upload", side, [bad]).ready(side) and lit(host) == {"fault"}
    visit = host.do("upload", side, [bad, KNOWN])
    assert [part.problem.__notes__ for part in visit.set_aside(side)] == [[bad.name]]
    assert host.do("upload", visit.next_side, [SAME]).case.light == "green"


@pytest.mark.parametrize("side", SIDES)
def test_after_a_refused_pair_a_new_sheet_takes_the_place_of_the_one_at_fault(host, side):
    answered(host, KNOWN, KNOWN)
    assert isinstance(host.counter.visit.state, Refused)
    assert host.do("upload", side, [SAME]).case.light == "green"


def test_a_refused_cheque_is_referred_with_its_mandate(host):
    host.do("present", Cheque("7"), [BLANK])
    host.do("refer")
    with host.service.store.reading() as db:
        case = cases.get(db, cases.search(db)[0].id)
    assert case.was_refused and (case.account, case.status, case.person) == ("7", "referred", "Ann")
    assert casework.explanation(host.service, case).overlay is None


def act_at_random(host, rng):
    visit, side = host.counter.visit, rng.choice(SIDES)
    signatures = [signature(1, 0), signature(1, 1), signature(2, 1)]
    papers = [KNOWN, SAME, OTHER, LINE] if visit.kind == "text" else signatures
    some = rng.choices([*papers, *papers, BLANK, BROKEN], k=rng.choice([1, 1, 2]))
    markable = [part for part in visit.all_parts if part.originals in ([LINE], [signatures[2]])]
    actions = [
        *[lambda: host.do("upload", visit.next_side, some)] * 4,
        *[lambda: host.do("upload", side, some)] * 2,
        lambda: host.do("scan", side, some[:1]),
        lambda: host.do("scan", side, [*some[1:], Jammed("The paper is jammed.")]),
        lambda: [host.do("mark", part, 0, [(0, 0, part.pages[0].width, part.pages[0].height)]) for part in markable],
        lambda: host.do("discard", side),
        lambda: host.do("go_on"),
        lambda: host.do(rng.choice(["refer", "finish"])),
        rng.choice([host.counter.clear, host.time_out, host.restart]),
    ]
    if visit.kind == "signature":
        actions += [lambda: host.do("pick", host.person.id), lambda: host.do("present", Cheque("7"), None)]
    with suppress(Conflict):
        rng.choice(actions)()


def check_visit(host):
    visit = host.counter.visit
    assert isinstance(visit.state, Collecting | Interrupted | Refused | Answered)
    assert isinstance(visit.problem, Jammed | None) or isinstance(visit.state, Refused), visit.problem
    assert lit(host) - {"signature"} == {visit.case.light if visit.case else "fault" if visit.troubled else "ready"}
    assert not (isinstance(visit.state, Collecting) and visit.complete)
    assert not (visit.presented and (visit.parts["known"] or visit.kind == "text"))
    if visit.case:
        questioned, known = ([part.sample.digests for part in visit.accepted(side)] for side in ("questioned", "known"))
        assert visit.case.samples[0].digests == sum(questioned, ())
        assert [each.digests for each in visit.case.samples[1 : len(known) + 1]] == known
        assert len(set(questioned)) == len(questioned) and len(set(known)) == len(known)
        assert bool(visit.case.presentment) == bool(visit.presented)
        if (
            questioned[0] in {(LINE.sha256,), (OTHER.sha256,)}
            and set(known) <= {(KNOWN.sha256,), (SAME.sha256,)}
            and not visit.one_hand
        ):
            assert visit.case.light != "green"


@pytest.mark.parametrize(("seed", "kind"), [(0, "text"), (1, "text"), (2, "signature"), (3, "signature")])
def test_random_visits_keep_the_rules(host, seed, kind):
    rng, red = random.Random(seed), set()
    for _ in range(50):
        if host.counter.visit.empty:
            host.counter.set_kind(None, kind)
        act_at_random(host, rng)
        check_visit(host)
        red |= {case.id for case in host.counter.visit.tries if case.light == "red"}
    assert all(host.stored(case_id).status == "referred" for case_id in red)
    with host.service.store.reading() as db:
        audit.verify(db)
