from tazzz_assets.enrichment.caching import MAX_ENTRIES, MAX_TEXT_CHARS, remembered


def test_short_texts_are_remembered_up_to_a_bound_and_long_ones_never():
    calls = []
    length = remembered(lambda text: calls.append(text) or len(text))
    long = "x" * (MAX_TEXT_CHARS + 1)
    assert [length(text) for text in ("ab", "ab", long, long)] == [2, 2, len(long), len(long)]
    assert calls == ["ab", long, long]

    for number in range(MAX_ENTRIES):
        length(str(number))
    length("ab")
    assert calls.count("ab") == 2
