"""The registry of the platforms that have generated cars. A new one is a module here and a line below."""

from infra.demo.platforms import avito, che168, dongchedi, drom, encar, kbchachacha, mobile_de, tazzz

# The order and the shares decide which cars a seed gives. A platform with a share of 0 changes none of them.
_PLATFORMS = [
    (encar.PROFILE, encar.stand_in),
    (che168.PROFILE, che168.stand_in),
    (mobile_de.PROFILE, mobile_de.stand_in),
    (avito.PROFILE, avito.stand_in),
    (dongchedi.PROFILE, dongchedi.stand_in),
    (drom.PROFILE, drom.stand_in),
    (kbchachacha.PROFILE, kbchachacha.stand_in),
    (tazzz.PROFILE, None),
]

PROFILES = {profile.platform: profile for profile, _ in _PLATFORMS}
# Each stand-in is served under its platform's code.
PLATFORM_SITES = {profile.platform: stand_in for profile, stand_in in _PLATFORMS if stand_in}
