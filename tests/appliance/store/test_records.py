from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlcipher3
from hypothesis import given, settings
from hypothesis import strategies as st

from appliance.cli import main
from appliance.settings import RetentionSettings
from appliance.store import audit, cases, erasure, people, samples, users, vault, words
from appliance.store.database import DATABASE_FILE, Conflict, NotFound, StoreFault, connect
from scanner.errors import UsageError
from tests.appliance.rig import AWKWARD_NAMES, PATIENCE, wait_for
from tests.appliance.store.records import add_case, add_person, decrypted_pages, questioned_of, sample, time_moved


def test_originals_come_back_byte_for_byte_and_never_lie_in_the_clear(store, data):
    case_id = add_case(store, 1, person_id=add_person(store, "Zebedee Quartermain"), reference="ACCOUNT-77")
    content = sample(1).originals[0].content
    with store.reading() as db:
        assert questioned_of(db, case_id) == content
    for file in data.iterdir():
        for secret in (content[100:132], b"Zebedee", b"zebedee", b"ACCOUNT-77", b"profile 1", b"SQLite", store.key):
            assert secret not in file.read_bytes()
    assert all(file.stat().st_mode & 0o077 == 0 for file in [data, *data.glob("store*"), data.parent / "key"])


def test_erasure_leaves_nothing_even_for_the_holder_of_the_key(store):
    other = add_case(store, 2, person_id=add_person(store, "Olive Other", 3))
    person_id = add_person(store, "Zebedee Quartermain", 4, "ACCOUNT-77")
    case_id = add_case(store, 1, person_id=person_id)
    with store.writing() as db:
        cases.add_note(db, "examiner", case_id, "Trembling xylophonist")
    traces = [b"Zebedee", b"uartermain", b"ACCOUNT-77", b"xylophonist"]
    traces += [sample(seed).originals[0].content[100:132] for seed in (1, 4)]
    store.scrub()
    assert all(trace in decrypted_pages(store) for trace in traces)

    erasure.erase_person(store, "administrator", person_id)
    assert [trace for trace in traces if trace in decrypted_pages(store)] == []
    assert (store.data / f"{DATABASE_FILE}-wal").stat().st_size == 0
    with store.reading() as db:
        assert audit.verify(db)[0] == 9
        assert [each.id for each in cases.search(db)] == [other]
        with pytest.raises(NotFound):
            people.get(db, person_id)


def test_a_reader_holds_up_no_writer_and_keeps_its_snapshot(store):
    add_case(store, 1)
    with ThreadPoolExecutor() as threads, store.reading() as db:
        assert len(cases.search(db)) == 1
        assert threads.submit(add_case, store, 2).result(PATIENCE) == 2
        assert len(cases.search(db)) == 1
        with pytest.raises(sqlcipher3.OperationalError, match="readonly"):
            people.add(db, "clerk", "Ann")
    with store.reading() as db:
        assert len(cases.search(db)) == 2


def is_erased(store, name):
    with store.reading() as db:
        return not people.search(db, name)


def leaves_no_trace(store, trace):
    return trace not in decrypted_pages(store) and (store.data / f"{DATABASE_FILE}-wal").stat().st_size == 0


def test_erasure_waits_for_an_earlier_reader_and_lets_writers_go_on(store):
    person_id = add_person(store, "Zebedee")
    store.scrub()
    with ThreadPoolExecutor() as threads:
        with store.reading() as db:
            people.get(db, person_id)
            erasing = threads.submit(erasure.erase_person, store, "administrator", person_id)
            wait_for(lambda: is_erased(store, "Zebedee"))
            threads.submit(add_case, store, 1).result(PATIENCE)
            assert not erasing.done()
        erasing.result(PATIENCE)
    assert leaves_no_trace(store, b"Zebedee")


def test_a_reader_that_outlasts_an_erasure_completes_it(store, monkeypatch):
    person_id = add_person(store, "Zebedee")
    store.scrub()
    with store.reading() as db:
        people.get(db, person_id)
        monkeypatch.setattr("appliance.store.database.BUSY_SECONDS", 0)
        with pytest.raises(StoreFault, match="still holds a copy"):
            erasure.erase_person(store, "administrator", person_id)
        assert b"Zebedee" in decrypted_pages(store)
    assert leaves_no_trace(store, b"Zebedee")


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE audit SET actor = 'another' WHERE id = 2",
        "DELETE FROM audit WHERE id = 2",
        "DELETE FROM audit WHERE id = (SELECT max(id) FROM audit)",
        "DELETE FROM audit; DELETE FROM meta",
        "UPDATE answers SET light = 'red' WHERE id = 1",
        "DELETE FROM answers WHERE id = 1",
        "INSERT INTO remarks VALUES (1, 1, '2030-01-01', 'examiner', 'Surely the same', 4, 1)",
    ],
)
def test_a_changed_log_or_answer_shows_and_later_entries_do_not_mend_it(store, change):
    add_case(store, 1), add_case(store, 2)
    with closing(connect(store.data / DATABASE_FILE, store.key)) as db:
        db.executescript(change)
    with store.reading() as db, pytest.raises(StoreFault):
        audit.verify(db)
    add_case(store, 3)
    with store.reading() as db, pytest.raises(StoreFault):
        audit.verify(db)


def test_a_changed_original_shows(store):
    add_case(store, 1)
    with store.writing() as db:
        db.run("UPDATE originals SET content = x'00' WHERE id = 1")
        with pytest.raises(StoreFault, match="altered"):
            audit.verify_content(db)


def test_retention_spares_the_recent_and_the_referred(store):
    old_person, waiting_person = add_person(store, "Old"), add_person(store, "Waiting")
    add_case(store, 1, person_id=old_person)
    referred = add_case(store, 2, 0.0, waiting_person)
    with store.writing() as db:
        db.run("UPDATE cases SET created = '2020-01-01'")
        db.run("UPDATE people SET last_used = '2020-01-01'")
    recent = add_case(store, 3)
    assert erasure.expire(store, RetentionSettings()) == 0
    assert erasure.expire(store, RetentionSettings(30, 365)) == 2
    with store.reading() as db:
        assert [each.id for each in cases.search(db)] == [recent, referred]
        assert [each.name for each in people.search(db)] == ["Waiting"]
        assert samples.enrolled(db, old_person) == []


def test_a_conclusion_is_blind_only_before_the_answer_was_seen(store):
    case_id = add_case(store, 1, 0.2)
    with store.writing() as db:
        cases.mark_seen(db, "curious", case_id)
        cases.conclude(db, "careful", case_id, -2, "")
        cases.set_status(db, "careful", case_id, "referred")
        cases.conclude(db, "curious", case_id, 1, "")
        case = cases.get(db, case_id)
    assert [(each.step, each.blind) for each in case.conclusions] == [(-2, True), (1, False)]
    assert (case.status, case.answer.result.log10_lr) == ("concluded", 0.2)


@pytest.mark.parametrize(
    ("name", "query"),
    [*zip(AWKWARD_NAMES, AWKWARD_NAMES, strict=True), ("José Núñez", "nunez jo"), ("أَحمد فاطمة", "احمد فاطمه")],
)
def test_people_and_their_cases_are_found_by_name(store, name, query):
    add_case(store, 1, person_id=add_person(store, "Someone Else"))
    add_case(store, 2, person_id=add_person(store, name))
    with store.reading() as db:
        assert [each.name for each in people.search(db, query)] == [name]
        assert cases.search(db, query)[0].person == name


def test_no_query_is_an_error(store):
    add_case(store, 1, person_id=add_person(store, "Ann"))

    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(st.text(max_size=12) | st.text('"*^:(){}-+ ANDORNEAR', max_size=12))
    def searched(query):
        with store.reading() as db:
            assert len(people.search(db, query)) <= 1 and len(cases.search(db, query)) <= 1

    searched()


def test_namesakes_need_a_reference(store):
    first = add_person(store, "Ali Hassan")
    with pytest.raises(Conflict):
        add_person(store, " ali  HASSAN")
    second = add_person(store, "Ali Hassan", reference="77")
    with store.reading() as db:
        assert people.find(db, "Ali Hassan", "77") == second != first
        for name, reference in (("Ali Hassan", ""), ("Another", "77")):
            with pytest.raises(Conflict):
                people.find(db, name, reference)


@pytest.mark.parametrize("text", ["a\x00b", "a\nb", "x" * 201, "  "])
def test_a_name_that_cannot_be_shown_is_refused(text):
    with pytest.raises(UsageError):
        words.checked(text, required=True)


def test_passwords_are_argon2_and_the_last_administrator_stays(store):
    with store.writing() as db:
        users.add(db, "set-up", "Root", "administrator", users.hashed("correct horse"))
    assert users.authenticate(store, "root", "correct horse").password.startswith("$argon2id$")
    assert users.authenticate(store, "root", "wrong") is users.authenticate(store, "nobody", "correct horse") is None
    for change in (users.remove, lambda *given: users.change(*given, "clerk")):
        with pytest.raises(Conflict), store.writing() as db:
            change(db, "Root", "Root")
    with store.reading() as db:
        assert users.has_administrator(db)


@pytest.mark.parametrize(
    "unseen", ["\u200b", "\u200c", "\u200d", "\u200f", "\u2060", "\ufeff", "\u00ad", "\ufe0f", "\u3164"]
)
def test_characters_that_do_not_show_make_no_other_name(unseen):
    assert words.same_name(f"{unseen}Jose{unseen}\u0301 {unseen} Ali") == words.same_name("José Ali")
    with pytest.raises(UsageError):
        words.checked(unseen, required=True)


def test_look_alike_names_that_were_stored_earlier_count_as_one_and_lock_nobody_out(store, data):
    with store.writing() as db:
        for name in ("Root", "Ro\u200bot", "E\u200bve"):
            db.insert("users", name=name, folded=name.casefold(), role="administrator", password="hash")
        db.insert("people", name="A\u200bnn", folded="a\u200bnn", reference="", created="", last_used="")
        db.run("DELETE FROM meta WHERE name = 'folding'")
    store.close()
    with vault.open_unattended(data) as reopened, reopened.writing() as db:
        assert [users.named(db, name).id for name in ("root", "Ro\u200bot", "eve")] == [1, 2, 3]
        with pytest.raises(Conflict):
            users.add(db, "root", "Eve\u200d", "clerk", "hash")
        with pytest.raises(Conflict):
            people.add(db, "root", "Ann")


def test_a_jump_of_the_clock_holds_retention_until_it_is_confirmed(store, data, monkeypatch, capsys):
    (data / "settings.toml").write_text("[retention]\ncase_days = 365")
    with time_moved(monkeypatch, -3650):
        add_case(store, 1)
        assert erasure.expire(store, RetentionSettings(365)) == 0
    add_case(store, 2)  # Working on at the wrong time does not make it right.
    assert erasure.expire(store, RetentionSettings(365)) == 0
    assert main(["case", "expire"]) == 1 and "--confirm-time" in capsys.readouterr().err
    assert main(["case", "expire", "--confirm-time"]) == 0 and capsys.readouterr().out == "1 records erased.\n"


def test_time_that_passes_and_a_jump_that_is_undone_hold_nothing(store, monkeypatch):
    for days in (-90, -60, 3650, -30):
        with time_moved(monkeypatch, days):
            add_case(store, 1)
    assert erasure.expire(store, RetentionSettings(45)) == 2
