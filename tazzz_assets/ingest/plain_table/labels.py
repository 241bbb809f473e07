"""The words of the plain table's closed lists, other than those that the platforms share."""

from tazzz_assets.ingest.plain_table.units import lookup
from tazzz_assets.listings.codes import PriceKind, SellerKind, Status

# Compared with a whole cell in lower case.
ABSENT = frozenset(
    {
        *("-", "--", "---", "–", "—", "?", "null", "none", "nan", "nat", "n/a", "na", "<na>", "\\n", "#n/a"),
        *("unknown", "#н/д", "н/д", "нет данных", "неизвестно", "не указан", "не указана", "не указано"),
    }
)

# The rest are compared with a cell's words, in lower case and without punctuation.
BOOLEANS = lookup({"yes": "true|t|yes|y|1|1 0|да|есть|истина", "no": "false|f|no|n|0|0 0|нет|ложь"})
STATUSES = lookup(
    {
        Status.ACTIVE: "active|available|for sale|in stock|активно|активен|активный|активна|в продаже"
        "|продается|в наличии",
        Status.SOLD: "sold|продан|продана|продано",
        Status.REMOVED: "removed|inactive|archived|deleted|снят|снята|снято|снят с продажи|снято с продажи"
        "|удален|удалено|архив|в архиве",
    }
)
PRICE_KINDS = lookup(
    {
        PriceKind.SALE: "sale|продажа",
        PriceKind.LEASE: "lease|leasing|rent|лизинг|аренда",
        PriceKind.PLACEHOLDER: "placeholder",
        PriceKind.ON_REQUEST: "on request|price on request|negotiable|poa|по запросу|цена по запросу"
        "|договорная|цена договорная|по договоренности",
    }
)
SELLER_KINDS = lookup(
    {
        SellerKind.DEALER: "dealer|company|дилер|официальный дилер|автодилер|автосалон|салон|компания",
        SellerKind.PRIVATE: "private|owner|individual|частное лицо|частник|частный|собственник|физлицо",
    }
)
COUNTRIES = lookup(
    {
        "RU": "россия|рф|российская федерация|russia|rus",
        "KR": "корея|южная корея|korea|south korea|kor",
        "CN": "китай|кнр|china|chn",
        "DE": "германия|germany|deu",
        "JP": "япония|japan|jpn",
        "US": "сша|usa|united states",
        "AE": "оаэ|uae",
        "BY": "беларусь|белоруссия|belarus",
        "KZ": "казахстан|kazakhstan",
        "KG": "киргизия|кыргызстан|kyrgyzstan",
        "AM": "армения|armenia",
        "GE": "грузия|georgia",
    }
)
NEW_CAR = frozenset({"новый", "новая", "новый автомобиль", "без пробега", "new"})
TWO_WORD_MAKES = frozenset(
    {
        *("land rover", "alfa romeo", "aston martin", "great wall", "rolls royce", "mercedes benz"),
        *("li auto", "ssang yong", "ленд ровер", "альфа ромео", "мерседес бенц"),
    }
)
