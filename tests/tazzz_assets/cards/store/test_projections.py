from hashlib import sha256

import pytest

from infra.demo.generator.population import train_card_dictionary
from resources.compression import DamagedFrame, Dictionary, compress, decompress
from tazzz_assets.cards.build.builder import BuiltCard, build_card
from tazzz_assets.cards.store.projections import DICTIONARIES_FOLDER, compress_card, pack_card, unpack_card
from tests.fixtures.cars import RECORD, car, listing, save

# Stored cards cannot be opened without these very bytes. Add lines; never change one.
SHIPPED = {
    "1.zdict": "ed787b77a7eb36a50a3da837be6e465e2f74a994c06e72bf1b8077444eccad21",
    "2.zdict": "66bb929ae9282a1b8d7f3b844cc9c10408231cba75bf4155adc6d4dd0909cacc",
}
FEED = b'{"id":1,"title":"Kia Rio, 2020"}'
CARD = '{"id":1,"title":"Kia Rio, 2020","price_text":"Цена по запросу"}'.encode()


def test_shipped_dictionaries_never_change_and_are_named_by_their_ids():
    contents = {path: path.read_bytes() for path in DICTIONARIES_FOLDER.iterdir()}
    assert {path.name: sha256(content).hexdigest() for path, content in contents.items()} == SHIPPED
    assert all(Dictionary(content).id == int(path.stem) for path, content in contents.items())


def test_a_frame_holds_only_what_the_feed_card_lacks():
    frame = pack_card(BuiltCard(1, 1, FEED, CARD))
    assert (b"Kia" in decompress(frame), unpack_card(FEED, frame)) == (False, CARD)


def test_a_released_frame_of_a_whole_card_opens_with_or_without_a_dictionary():
    assert unpack_card(FEED, compress_card(CARD)) == unpack_card(FEED, compress(CARD)) == CARD


def test_the_dictionary_still_fits_the_builders_cards(db):
    save(db, listing(accident_record=RECORD))
    card = build_card(car(db)).full
    assert len(compress_card(card)) < len(compress(card)) / 2


def test_training_repeats_and_a_frame_of_an_unknown_dictionary_is_damaged():
    content = train_card_dictionary(999, cars_count=20)
    assert train_card_dictionary(999, cars_count=20) == content
    for frame in (Dictionary(content).compress(CARD, 3), compress_card(CARD)[:-1], b""):
        with pytest.raises(DamagedFrame):
            unpack_card(FEED, frame)
