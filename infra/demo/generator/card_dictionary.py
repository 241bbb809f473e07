"""The trainer of the dictionary that full cards are compressed with. It learns from generated cars only."""

from decimal import Decimal

from infra.demo.generator.population import synthetic_listings
from infra.demo.generator.randomness import TODAY
from resources.compression import train_dictionary
from tazzz_assets.cards.build.builder import build_card
from tazzz_assets.enrichment.glossary.vocabulary import shipped_glossary
from tazzz_assets.ingest.saving.merge import attach, merge_facts
from tazzz_assets.ingest.saving.save import derive
from tazzz_assets.listings.model import Car
from tazzz_assets.money.rates import DEFAULT_COSTS, Rate, Rates
from tazzz_assets.money.tariffs import load_tariffs

DICTIONARY_BYTES = 128 * 1024
SAMPLE_CARS = 3000
# No benchmark or demo uses it, so none of their cards is a sample.
SEED = 2**63
_RUB_PER_UNIT = {"CNY": "11.027", "EUR": "88.2826", "KRW": "0.0510113", "USD": "75.5273"}


def train_card_dictionary(dictionary_id: int, cars_count: int = SAMPLE_CARS) -> bytes:
    """Returns the same bytes each time, for as long as the generator, the builder and zstd stay the same."""
    exchange = {currency: Rate(Decimal(rub), TODAY) for currency, rub in _RUB_PER_UNIT.items()}
    rates = Rates(TODAY, exchange, load_tariffs(), DEFAULT_COSTS)
    cards = (_full_card(number, rates) for number in range(cars_count))
    content = train_dictionary(cards, DICTIONARY_BYTES, dictionary_id)
    if content is None:
        raise ValueError(f"{cars_count} cars are too few to train a dictionary on")
    return content


def _full_card(number: int, rates: Rates) -> bytes:
    detail, *attachments = synthetic_listings(SEED, number)
    car = Car(id=number + 1, platform=detail.platform, source_id=detail.source_id)
    merge_facts(car, detail, is_thinner=False)
    for attachment in attachments:
        attach(car, attachment)
    derive(car, None, shipped_glossary(), rates)
    return build_card(car).full
