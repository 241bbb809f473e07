import pytest

from tazzz_assets.listings.values import number


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("3.48E+01", "34.8"),
        ("3E+05", "300000"),
        ("5e-02", "0.05"),
        ("２．８万公里", "2.8"),
        ("１２４，４１３km", "124413"),
        ("93 000 км", "93000"),
        ("15.50", "15.50"),
        ("530e xDrive", "530"),
        ("1998см³", "1998"),
    ],
)
def test_a_number_is_read_and_written_out(written, expected):
    assert str(number(written)) == expected


@pytest.mark.parametrize("written", ["1e999999999", "1e-999999999", "1e" + "9" * 5000], ids=len)
def test_a_huge_exponent_is_no_number(written):
    assert number(written) is None
