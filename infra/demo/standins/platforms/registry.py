"""Each platform's stand-in, by the prefix that it is served under."""

from collections.abc import Callable

from infra.demo.standins.catalogue import Catalogue
from infra.demo.standins.platforms import avito, che168, dongchedi, drom, encar, kbchachacha, mobile_de
from infra.demo.standins.sites import Site

PLATFORM_SITES: dict[str, Callable[[Catalogue], Site]] = {
    "encar": encar.site,
    "kbchachacha": kbchachacha.site,
    "che168": che168.site,
    "dongchedi": dongchedi.site,
    "mobile_de": mobile_de.site,
    "avito": avito.site,
    "drom": drom.site,
}
