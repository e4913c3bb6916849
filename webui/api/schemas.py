"""What the API takes and gives. The OpenAPI document is made from these."""

from typing import Any

from apiflask import Schema
from apiflask.fields import Boolean, Date, Dict, File, Float, Integer, List, Nested, String
from apiflask.validators import Length, OneOf, Range, Regexp

from appliance.boxes import BOX_PATTERN
from appliance.station.intake import MAX_FILES
from appliance.store.bank.accounts import MAX_SIGNATORIES
from appliance.store.bank.reviews import OUTCOMES
from appliance.store.cases import STATUSES
from appliance.store.words import MAX_NAME, MAX_TEXT
from webui.protection import MAX_ID

KINDS = ("text", "signature")
RULES = ("any", "all")
LIGHTS = ("green", "amber", "red")


def _about(text: str) -> dict[str, str]:
    return {"description": text}


def _line(**options: Any) -> String:
    return String(validate=[Length(max=MAX_NAME), Regexp(r"^[^\x00-\x1f\x7f-\x9f]*$")], **options)


def _files(about: str, required: bool = False) -> List:
    return List(File(), validate=Length(int(required), MAX_FILES), metadata=_about(about), required=required)


def _flag(about: str) -> Boolean:
    return Boolean(truthy={"true", "True"}, falsy={"false", "False"}, load_default=False, metadata=_about(about))


def _box(about: str) -> String:
    pattern = Regexp(BOX_PATTERN, error="Give four whole numbers, x,y,width,height, with sides of at least 1.")
    return String(validate=pattern, metadata=_about(f"x,y,width,height: {about}, in the file's pixels."))


def _given(cls: Any, *arguments: Any, **options: Any) -> Any:
    """A field that every response has."""
    return cls(*arguments, required=True, **options)


class Whole(Integer):
    """An integer as JSON Schema has it: 3.0 is one, and "3" is not."""

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        whole = int(value) if isinstance(value, float) and value.is_integer() else value
        return super()._deserialize(whole, *arguments, **options)


class Failure(Schema):
    code = _given(String, metadata=_about("Stable: unusable_input, scanner_fault, busy, not_found and so on."))
    message = _given(String, metadata=_about("The cause and the remedy."))


class Paging(Schema):
    query = String(load_default="", validate=Length(max=MAX_NAME), metadata=_about("The starts of words."))
    before = Integer(validate=Range(1, MAX_ID), metadata=_about("The last id of the previous page."))
    limit = Integer(load_default=25, validate=Range(1, 200))


class CasePaging(Paging):
    status = String(validate=OneOf(list(STATUSES)))


class Questioned(Schema):
    kind = String(load_default="text", validate=OneOf(KINDS))
    questioned = _files("The files of the one questioned sample.")
    scan = _flag("Take the questioned sample from the device's scanner instead.")
    box = _box("the part of the first questioned page that is meant")
    one_hand = _flag("You confirm that each sample is in one hand, which lifts a finding of several hands.")


class Described(Schema):
    written_on = Date()
    obtained = String(validate=OneOf(("witnessed", "collected")))
    medium = String(validate=OneOf(("original", "copy")))
    consent = _flag("The writer has agreed to the known samples being kept.")


class Comparison(Questioned, Described):
    known = _files("Known samples of one person, a file each.")
    person = Integer(validate=Range(1, MAX_ID), metadata=_about("An enrolled person, instead of or beside `known`."))
    customer = _line(metadata=_about("An enrolled person's exact reference, instead of `person`."))
    account = _line(metadata=_about("The questioned sample is a cheque on this account, and is judged by its mandate."))
    amount = String(validate=Regexp(r"^[0-9]{1,15}(\.[0-9]{1,3})?$"), metadata=_about("A cheque's, as in 1234.50."))
    date = Date(metadata=_about("The date that is written on a cheque."))
    item = _line(metadata=_about("Your id for a cheque. If it is sent again, it gets its first case."))
    reference = _line(load_default="", metadata=_about("Your own number for the case."))


class Samples(Described):
    kind = String(load_default="text", validate=OneOf(KINDS))
    files = _files("A sample each.", required=True)
    box = _box("the part of the one file's first page that is this person's")
    signer = List(Integer(validate=Range(1, 999)), metadata=_about("Which of a card's signers this person is."))
    confirm = _flag("Enrol despite a date in the future, a file that someone else has, or a finding of two hands.")


class NewPerson(Samples):
    name = _line(required=True)
    reference = _line(load_default="", metadata=_about("Your own number for the person."))


class PersonChange(Schema):
    name = String(validate=[Length(1, MAX_NAME), Regexp(r"^[^\x00-\x20\x7f-\xa0][^\x00-\x1f\x7f-\x9f]*$")])
    reference = _line(metadata=_about("Your own number for the person. An empty one removes it."))


class CaseChange(Schema):
    reference = _line(required=True, metadata=_about("Your own number for the case. An empty one removes it."))


class NewReference(Schema):
    consent = _flag("The writer has agreed to the signature being kept.")


class NewNote(Schema):
    text = String(required=True, validate=Length(1, MAX_TEXT))


class NewConclusion(Schema):
    step = Whole(required=True, strict=True, validate=Range(-4, 4))
    text = String(load_default="", validate=Length(max=MAX_TEXT))


class Yes(Boolean):
    """A boolean as JSON Schema has it: 1 and "true" are none."""

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


class AccountPaging(Paging):
    number = String(validate=Length(max=MAX_NAME))


class Somebody(Schema):
    person = Whole(strict=True, validate=Range(1, MAX_ID))
    customer = _line(metadata=_about("The person's exact reference, instead of `person`."))


class NewAccount(Schema):
    number = _line(required=True)
    rule = String(load_default="any", validate=OneOf(RULES))
    signatories = List(Nested(Somebody), required=True, validate=Length(1, MAX_SIGNATORIES))


class AccountChange(Schema):
    rule = String(validate=OneOf(RULES))
    closed = Yes()


class NewDecision(Schema):
    decision = String(required=True, validate=OneOf(("pay", "return")))
    reason = _line(load_default="")
    replace = Yes(load_default=False, metadata=_about("It takes the place of an earlier decision."))


class Opinion(Schema):
    step = _given(Integer, validate=Range(-4, 4))
    text = _given(String)


class Caution(Schema):
    topic = _given(String)
    text = _given(String)


class StrangerRatio(Schema):
    log10_lr = _given(Float)
    interval = _given(List, Float(), validate=Length(equal=2))
    bounded = _given(Boolean)
    opinion = _given(Nested, Opinion)
    sources = _given(Dict, keys=String(), values=Float())
    proposition = _given(String, metadata=_about("What this ratio weighs the first of `propositions` against."))


class Decision(Schema):
    log10_lr = _given(
        Float,
        allow_none=True,
        metadata=_about("For a signature, against a practised forger. Null where a finding in `notes` withholds it."),
    )
    bounded = _given(Boolean, metadata=_about("The ratio lies at its bound, so the evidence is at least this strong."))
    log10_lr_stranger = _given(
        Float,
        allow_none=True,
        metadata=_about("Against someone who never saw the signature. Null if withheld, for text, and from 0.2.0."),
    )
    stranger = _given(Nested, StrangerRatio, allow_none=True, metadata=_about("That second ratio in full."))
    light = _given(String, validate=OneOf(LIGHTS), metadata=_about("Green needs both ratios, and either gives red."))
    notes = _given(List, Nested(Caution))


class Place(Schema):
    file = _given(String)
    page = _given(Integer, metadata=_about("Counted from 1 within the file."))
    box = _given(
        List, Integer(), validate=Length(equal=4), metadata=_about("x, y, width, height in the file's pixels.")
    )


class Places(Schema):
    questioned = _given(List, Nested(Place))
    known = _given(List, Nested(Place))


class Attribution(Schema):
    signatory = _given(Integer, metadata=_about("The place in the mandate, from 0, of whom it is most like."))
    recognised = _given(Boolean)
    log10_lr = _given(Float, allow_none=True)
    log10_lr_stranger = _given(Float, allow_none=True)


class Answer(Decision):
    signatures = List(Nested(Attribution), metadata=_about("Of a cheque: one for each of `found.questioned`."))
    pay_by_policy = Boolean(metadata=_about("Of a cheque: it is amber, and the policy by amount pays it."))
    found = _given(Nested, Places, metadata=_about("The writing or the signatures that were used."))
    other_hand = _given(Nested, Places, metadata=_about("The lines or pages that seem to be in another hand."))
    interval = _given(List, Float(), validate=Length(equal=2), allow_none=True)
    opinion = _given(Nested, Opinion, allow_none=True)
    one_hand = _given(Boolean)
    propositions = _given(List, String())
    sources = _given(Dict, keys=String(), values=Float())
    model = _given(String)
    condition = _given(String)
    synthetic = _given(Boolean)
    created = _given(String)
    actor = _given(String)


class Remark(Schema):
    created = _given(String)
    actor = _given(String)
    text = _given(String)
    step = _given(Integer, allow_none=True)
    blind = _given(Boolean)


class Stored(Schema):
    name = _given(String)
    sha256 = _given(String)


class Provenance(Schema):
    written_on = _given(String)
    obtained = _given(String)
    medium = _given(String)
    consent = _given(Boolean)


class Confirmation(Schema):
    case_id = _given(Integer, metadata=_about("The case whose questioned signature this was. It may have been erased."))
    examiner = _given(String, metadata=_about("Who concluded that it is genuine."))
    concluded = _given(String)


class Sample(Schema):
    id = _given(Integer)
    kind = _given(String, validate=OneOf(KINDS))
    created = _given(String)
    actor = _given(String)
    files = _given(List, Nested(Stored))
    provenance = _given(Nested, Provenance)
    confirmation = _given(Nested, Confirmation, allow_none=True)


class EnrolledSamples(Schema):
    samples = _given(List, Nested(Sample))


class CaseSample(Sample):
    role = _given(String, validate=OneOf(("questioned", "known")))


class Heading(Schema):
    id = _given(Integer)
    created = _given(String)
    actor = _given(String)
    kind = _given(String, validate=OneOf(KINDS))
    reference = _given(String)
    status = _given(String, validate=OneOf(list(STATUSES)))
    person_id = _given(Integer, allow_none=True)
    person = _given(String, allow_none=True)
    account = _given(String, allow_none=True)


class MandatedPerson(Schema):
    id = _given(Integer)
    name = _given(String)
    reference = _given(String)
    samples = _given(Integer, metadata=_about("How many of the case's known samples, taken in order, are theirs."))


class Mandate(Schema):
    rule = _given(String, validate=OneOf(RULES))
    signatories = _given(List, Nested(MandatedPerson))
    incomplete = _given(Boolean)


class ChequeDetails(Schema):
    account = _given(String)
    amount = _given(String, allow_none=True)
    date = _given(String)
    item = _given(String)


class Cheque(ChequeDetails):
    account_id = _given(Integer)
    mandate = _given(Nested, Mandate, metadata=_about("As it stood when the cheque was judged."))
    signed_by = _given(List, String())


class BankDecision(Schema):
    created = _given(String)
    actor = _given(String)
    decision = _given(String, validate=OneOf(list(OUTCOMES)))
    reason = _given(String)


class ReviewItem(ChequeDetails):
    case = _given(Integer)
    light = _given(String, allow_none=True, metadata=_about("Null while the case waits for an examiner."))


class ReviewQueue(Schema):
    items = _given(List, Nested(ReviewItem))


class Case(Heading):
    cheque = _given(Nested, Cheque, allow_none=True)
    decisions = _given(List, Nested(BankDecision))
    answer = _given(Nested, Answer)
    earlier_answers = _given(List, Nested(Answer))
    samples = _given(List, Nested(CaseSample))
    notes = _given(List, Nested(Remark))
    conclusions = _given(List, Nested(Remark))


class Cases(Schema):
    cases = _given(List, Nested(Heading))


class Person(Schema):
    id = _given(Integer)
    name = _given(String)
    reference = _given(String)
    created = _given(String)
    texts = _given(Integer)
    signatures = _given(Integer)


class People(Schema):
    people = _given(List, Nested(Person))


class Account(Schema):
    id = _given(Integer)
    number = _given(String)
    rule = _given(String, validate=OneOf(RULES))
    closed = _given(Boolean)
    incomplete = _given(Boolean, metadata=_about("It lost a signatory. No cheque is green until `rule` is sent again."))
    created = _given(String)
    signatories = _given(List, Nested(Person))


class Accounts(Schema):
    accounts = _given(List, Nested(Account))


class Enrolment(Schema):
    specimens = _given(Integer, metadata=_about("How many signatures the added samples hold."))
    unsure = _given(List, String(), metadata=_about("Files with handwriting left out, or a signature that may be two."))
    person = _given(Nested, Person)
    added = _given(Integer)
    unlike = _given(List, String(), metadata=_about("Files that do not look like the person's other samples."))


class Candidate(Decision):
    id = _given(Integer)
    name = _given(String)
    reference = _given(String)


class Shortlist(Schema):
    candidates = _given(List, Nested(Candidate))
    match = _given(Nested, Candidate, allow_none=True)
    synthetic = _given(Boolean)


class Status(Schema):
    self_test = _given(String, validate=OneOf(("running", "passed", "failed")))
    model = _given(String)
    device = _given(String, metadata=_about("The fingerprint of the key that signs exports."))
    scanner = _given(String, allow_none=True)
    lamps = _given(List, String(), metadata=_about("Those that are lit on the front panel."))
