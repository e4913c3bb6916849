"""The migrations, in order. A released one never changes: the schema version is how many have been applied."""

MIGRATIONS = [
    """
    CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;

    CREATE TABLE users (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,
        role TEXT NOT NULL,
        password TEXT NOT NULL
    );
    CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        role TEXT NOT NULL,
        digest BLOB NOT NULL UNIQUE,
        created TEXT NOT NULL
    );

    CREATE TABLE people (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded TEXT NOT NULL,
        reference TEXT NOT NULL,
        created TEXT NOT NULL,
        last_used TEXT NOT NULL
    );
    CREATE INDEX people_by_name ON people (folded);
    CREATE INDEX people_by_use ON people (last_used);
    CREATE UNIQUE INDEX people_by_reference ON people (reference) WHERE reference != '';
    CREATE VIRTUAL TABLE people_words USING fts5 (words, prefix = '1 2 3 4', detail = none);
    INSERT INTO people_words (people_words, rank) VALUES ('secure-delete', 1);

    CREATE TABLE samples (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        person_id INTEGER REFERENCES people ON DELETE CASCADE,
        enrolled INTEGER NOT NULL,
        kind TEXT NOT NULL,
        script TEXT NOT NULL,
        synthetic INTEGER NOT NULL,
        model TEXT NOT NULL,
        leaves TEXT NOT NULL,
        edits TEXT NOT NULL,
        provenance TEXT NOT NULL,
        created TEXT NOT NULL,
        actor TEXT NOT NULL
    );
    CREATE INDEX samples_by_person ON samples (person_id);
    CREATE INDEX enrolled_by_model ON samples (model) WHERE enrolled;
    CREATE TABLE originals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
        name TEXT NOT NULL,
        sha256 TEXT NOT NULL,
        content BLOB NOT NULL
    );
    CREATE INDEX originals_by_sample ON originals (sample_id);
    -- What the model named in samples.model made of the originals. Both are NULL where it refused them.
    CREATE TABLE analyses (
        sample_id INTEGER PRIMARY KEY REFERENCES samples ON DELETE CASCADE,
        words BLOB,
        profile BLOB
    );
    CREATE TABLE gallery (
        kind TEXT NOT NULL,
        script TEXT NOT NULL,
        person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        entry BLOB NOT NULL,
        UNIQUE (person_id, kind, script)
    );

    CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        created TEXT NOT NULL,
        actor TEXT NOT NULL,
        kind TEXT NOT NULL,
        reference TEXT NOT NULL,
        person_id INTEGER REFERENCES people ON DELETE CASCADE,
        status TEXT NOT NULL
    );
    CREATE INDEX cases_by_status ON cases (status);
    CREATE INDEX cases_by_person ON cases (person_id);
    CREATE INDEX cases_by_date ON cases (created);
    CREATE VIRTUAL TABLE case_words USING fts5 (words, prefix = '1 2 3 4 5 6 7 8', detail = none);
    INSERT INTO case_words (case_words, rank) VALUES ('secure-delete', 1);
    CREATE TRIGGER case_erased AFTER DELETE ON cases BEGIN DELETE FROM case_words WHERE rowid = old.id; END;
    CREATE TRIGGER person_erased AFTER DELETE ON people BEGIN DELETE FROM people_words WHERE rowid = old.id; END;

    -- Position 0 is the questioned sample.
    CREATE TABLE case_samples (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        position INTEGER NOT NULL,
        sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
        PRIMARY KEY (case_id, position)
    ) WITHOUT ROWID;
    CREATE INDEX cases_by_sample ON case_samples (sample_id);
    CREATE TABLE calibrations (sha256 TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE answers (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        created TEXT NOT NULL,
        actor TEXT NOT NULL,
        light TEXT NOT NULL,
        result TEXT NOT NULL,
        edits TEXT NOT NULL,
        calibration TEXT REFERENCES calibrations
    );
    CREATE INDEX answers_by_case ON answers (case_id);
    -- A note has no step. A conclusion has one.
    CREATE TABLE remarks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        created TEXT NOT NULL,
        actor TEXT NOT NULL,
        text TEXT NOT NULL,
        step INTEGER,
        blind INTEGER NOT NULL
    );
    CREATE INDEX remarks_by_case ON remarks (case_id);

    -- No foreign keys and nothing about a customer but a number, so that erasure leaves the chain whole.
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY,
        created TEXT NOT NULL,
        actor TEXT NOT NULL,
        action TEXT NOT NULL,
        case_id INTEGER,
        person_id INTEGER,
        detail TEXT NOT NULL,
        hash TEXT NOT NULL
    );
    CREATE INDEX audit_by_case ON audit (case_id) WHERE case_id IS NOT NULL;
    """,
    # Release 0.2.0 stored a crash during re-extraction as a refusal. The two look alike, so all are tried again.
    "UPDATE samples SET model = '' WHERE id IN (SELECT sample_id FROM analyses WHERE profile IS NULL)",
    # A reference that was a case's questioned signature has its `Confirmation` here, as JSON.
    "ALTER TABLE samples ADD COLUMN confirmation TEXT",
    """
    -- A digest of the file, and the part of it, that an enrolled sample came from.
    ALTER TABLE samples ADD COLUMN source TEXT;
    CREATE INDEX samples_by_source ON samples (source) WHERE source IS NOT NULL;

    -- needs_all, closed, incomplete and removed count how often that state has changed. It holds while they are odd.
    CREATE TABLE accounts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        number TEXT NOT NULL,
        folded TEXT NOT NULL UNIQUE,
        bare TEXT NOT NULL,
        created TEXT NOT NULL,
        changed TEXT NOT NULL,
        needs_all INTEGER NOT NULL,
        closed INTEGER NOT NULL DEFAULT 0,
        incomplete INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX accounts_by_bare_number ON accounts (bare);
    CREATE TABLE signatories (
        id INTEGER PRIMARY KEY,
        account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
        person_id INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        removed INTEGER NOT NULL DEFAULT 0,
        UNIQUE (account_id, person_id)
    );
    CREATE INDEX signatories_by_person ON signatories (person_id);

    CREATE TABLE presentments (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL UNIQUE REFERENCES cases ON DELETE CASCADE,
        created TEXT NOT NULL,
        actor TEXT NOT NULL,
        account_id INTEGER NOT NULL REFERENCES accounts,
        account TEXT NOT NULL,
        amount TEXT,
        date TEXT NOT NULL,
        item TEXT NOT NULL,
        mandate TEXT NOT NULL,
        file_sha256 TEXT NOT NULL,
        image_sha256 TEXT NOT NULL
    );
    CREATE INDEX presentments_by_account ON presentments (account_id);
    CREATE INDEX presentments_by_file ON presentments (file_sha256);
    CREATE INDEX presentments_by_image ON presentments (image_sha256);
    CREATE UNIQUE INDEX presentments_by_item ON presentments (item) WHERE item != '';
    CREATE TABLE case_signatories (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        person_id INTEGER NOT NULL REFERENCES people,
        PRIMARY KEY (case_id, person_id)
    ) WITHOUT ROWID;
    CREATE INDEX cases_by_signatory ON case_signatories (person_id);

    CREATE TABLE review_queue (case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE);
    CREATE TABLE decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        created TEXT NOT NULL,
        actor TEXT NOT NULL,
        decision TEXT NOT NULL,
        reason TEXT NOT NULL
    );
    CREATE INDEX decisions_by_case ON decisions (case_id);
    CREATE INDEX decisions_by_date ON decisions (created);
    -- The subject is a keyed hash.
    CREATE TABLE refusals (id INTEGER PRIMARY KEY, created TEXT NOT NULL, cause TEXT NOT NULL, subject BLOB UNIQUE);
    CREATE INDEX refusals_by_date ON refusals (created);

    -- The kind is the record's table. A row without a record is a tombstone.
    CREATE TABLE roster_ids (uid TEXT PRIMARY KEY, kind TEXT NOT NULL, record_id INTEGER, expired TEXT) WITHOUT ROWID;
    CREATE INDEX roster_ids_by_record ON roster_ids (kind, record_id);
    CREATE TRIGGER sample_erased AFTER DELETE ON samples
    BEGIN DELETE FROM roster_ids WHERE kind = 'samples' AND record_id = old.id; END;
    CREATE TRIGGER account_erased AFTER DELETE ON accounts
    BEGIN DELETE FROM roster_ids WHERE kind = 'accounts' AND record_id = old.id; END;
    CREATE TABLE devices (
        fingerprint TEXT PRIMARY KEY,
        site TEXT NOT NULL,
        signing_key BLOB NOT NULL,
        exchange_key BLOB NOT NULL,
        created TEXT NOT NULL
    )
    """,
    """
    -- A case keeps each sample's provenance as it had it.
    ALTER TABLE case_samples ADD COLUMN provenance TEXT;
    UPDATE case_samples SET provenance = (SELECT provenance FROM samples WHERE id = sample_id);
    -- How often the name or reference has changed. Between devices, the higher count wins.
    ALTER TABLE people ADD COLUMN renames INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX originals_by_digest ON originals (sha256);
    -- Who has been shown a case's answer in a list or at the counter.
    CREATE TABLE sightings (
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        actor TEXT NOT NULL,
        PRIMARY KEY (case_id, actor)
    ) WITHOUT ROWID;
    -- Profiles of single pages, from which an edited sample's is put together.
    CREATE TABLE page_analyses (
        sample_id INTEGER NOT NULL REFERENCES samples ON DELETE CASCADE,
        digest TEXT NOT NULL,
        profile BLOB NOT NULL,
        UNIQUE (sample_id, digest)
    )
    """,
]
