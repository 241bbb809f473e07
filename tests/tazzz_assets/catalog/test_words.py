from tests.fixtures.cars import listing, page, save


def named(number, make, model, trim, **facts):
    return listing(number, make_original=make, model_original=model, trim=trim, **facts)


def test_q_as_russians_type_it(db):
    save(
        db,
        named(1, "BMW", "5 Series", "520d xDrive", city="Москва", color="Чёрный", year=2005),
        named(2, "Lexus", "RX", "350h", color="Синий", year=2015),
        named(3, "Toyota", "Camry", None, city="Казань"),
        named(4, "Land Rover", "Range Rover", None),
        named(5, "Audi", "Q7", None, color="Серый"),
    )
    cases = {
        "бмв 520": [1],
        "купить бмв в москве": [1],
        "черная бмв": [1],
        "200": [],
        "лексус rx350": [2],
        "синяя машина 2015г": [2],
        "2015 года": [2],
        "тайота кэмри из казани": [3],
        "рэнж ровер": [4],
        "ауди ку7": [5],
    }
    assert {q: [card["id"] for card in page(db, q=q)["items"]] for q in cases} == cases
