import psycopg
import pytest

from resources.compression import DamagedFrame, compress, dictionary_id
from resources.db.connections import connect
from tazzz_assets.cards.verify.health import inspect_car
from tazzz_assets.listings.payloads import MIN_SAMPLES, Payload, pack_payloads, unpack_payload
from tests.fixtures.cars import record, save_records, stored_frames, stored_records, value

DICTIONARIES = "SELECT count(*) FROM payload_dictionaries"


def pack(conn, count=MIN_SAMPLES, layout="old", kind="detail"):
    return pack_payloads(conn, [Payload("encar", kind, record(number, layout)) for number in range(count)])


def test_small_saves_add_up_to_a_dictionary_and_the_same_records_are_not_written_again(db):
    save_records(db, range(MIN_SAMPLES - 1))
    assert value(db, DICTIONARIES) == 0
    save_records(db, [MIN_SAMPLES - 1])
    *plain, packed = stored_frames(db)
    assert len(packed) * 10 < len(plain[-1])
    assert stored_records(db) == [record(number) for number in range(MIN_SAMPLES)]
    assert inspect_car(db, MIN_SAMPLES, with_raw=True)["raw"]["detail"].startswith('{"id": 99, ')

    versions = "SELECT array_agg(xmin::text ORDER BY car_id) FROM raw_payloads"
    written = value(db, versions)
    save_records(db, [MIN_SAMPLES - 1])
    assert (value(db, versions), value(db, DICTIONARIES)) == (written, 1)

    assert pack(db, 1, kind="accident_record") == [compress(record(0))], "another kind's rows do not count"


def test_frames_come_in_the_order_of_their_records_whatever_their_sources(db):
    mixed = [Payload("encar", "detail" if number % 3 else "search", record(number)) for number in range(200)]
    frames = pack_payloads(db, mixed)
    assert [unpack_payload(db, frame) for frame in frames] == [payload.raw for payload in mixed]
    assert [bool(dictionary_id(frame)) for frame in frames] == [each.kind == "detail" for each in mixed]


def test_a_dictionary_goes_with_its_transaction_and_nobody_waits_for_it(db, other_db):
    other_db.execute("SET lock_timeout = '1s'")
    with db.transaction(force_rollback=True):
        lost, *_ = pack(db)
        with other_db.transaction():
            assert {dictionary_id(frame) for frame in pack(other_db)} == {0}
    with pytest.raises(DamagedFrame, match="is not in payload_dictionaries"):
        unpack_payload(db, lost)
    assert pack(db, 1) == [compress(record(0))]

    frame, *_ = pack(db)
    assert dictionary_id(frame)
    assert unpack_payload(other_db, frame) == record(0)


def test_one_process_serves_databases_whose_dictionaries_share_an_id(db, clone_database):
    with connect(clone_database()) as elsewhere:
        ours, theirs = pack(db)[0], pack(elsewhere, layout="new")[0]
        assert dictionary_id(ours) == dictionary_id(theirs) != 0
        assert (unpack_payload(db, ours), unpack_payload(elsewhere, theirs)) == (record(0), record(0, "new"))


def test_a_dictionary_cannot_be_lost_and_damage_is_told(db):
    frame, *_ = pack(db)
    for statement in ("DELETE FROM {}", "TRUNCATE {}", "UPDATE {} SET id = 5"):
        with pytest.raises(psycopg.errors.RestrictViolation):
            db.execute(statement.format("payload_dictionaries"))
    for damaged in (b"", b"junk", frame[:-1], frame[:-1] + bytes([frame[-1] ^ 1])):
        with pytest.raises(DamagedFrame):
            unpack_payload(db, damaged)
