"""Photo and page addresses, as long and as random as each platform's. No `.invalid` host ever resolves."""

from collections.abc import Callable

from infra.demo.generator.dice import Dice

# Takes the advert's number and the photo's place in the gallery.
PhotoUrl = Callable[[Dice, int, int], str]


def encar_photo(dice: Dice, advert: int, place: int) -> str:
    folder = advert // 10_000
    return f"https://ci.encar.invalid/carpicture{folder % 10:02}/pic{folder}/{advert}_{place:03}.jpg"


def kbchachacha_photo(dice: Dice, advert: int, place: int) -> str:
    folder, stamp = advert // 10_000, f"{advert * 7 % 10**7:07}{dice.digits(10)}"
    return (
        f"https://img.kbchachacha.invalid/IMG/carimg/l/img{folder % 10:02}/img{folder}/{advert}_{stamp}.jpeg"
    )


def che168_photo(dice: Dice, advert: int, place: int) -> str:
    shelf = f"g{advert % 9 + 26}/M0{dice.between(0, 9)}/{advert % 251:02X}/{dice.between(0, 255):02X}"
    return f"https://2sc2.che168.invalid/escimg/{shelf}/900x675_0_q87_c42_usedcar__Chxk{dice.token(26)}{place:03}.jpg"


def dongchedi_photo(dice: Dice, advert: int, place: int) -> str:
    return (
        f"https://p3-sign.dongchedi.invalid/tos-cn-i-k7d20qzx41/{dice.hexadecimal(32)}"
        f"~tplv-k7d20qzx41-auto-webp:640:0.jpg?rk3s={advert:08x}&x-expires={1_780_000_000 + advert % 10**6}"
        f"&x-signature={dice.token(27)}%3D&psm=motor.business.sku_item"
    )


def mobile_de_photo(dice: Dice, advert: int, place: int) -> str:
    key = dice.hexadecimal(30)
    name = f"{key[:8]}-{key[8:12]}-4{key[12:15]}-a{key[15:18]}-{key[18:]}"
    return f"https://img.mobile-de.invalid/api/v1/mo-prod/images/{key[:2]}/{name}?rule=mo-1024.jpg"


def avito_photo(dice: Dice, advert: int, place: int) -> str:
    return f"https://{dice.between(10, 99)}.img.avito.invalid/image/1/{dice.token(32)}"


def drom_photo(dice: Dice, advert: int, place: int) -> str:
    return f"https://s{dice.between(1, 39)}.drom.invalid/photo/v2/{dice.token(48)}/gen1200.jpg"


def tazzz_photo(dice: Dice, advert: int, place: int) -> str:
    return f"https://photos.tazzz.invalid/cars/{advert}/{dice.hexadecimal(32)}.jpg"


def host(platform: str) -> str:
    return f"{platform.replace('_', '-')}.invalid"


def dealer_number(dealer_url: str | None) -> int:
    return int((dealer_url or "0").rpartition("/")[2])
