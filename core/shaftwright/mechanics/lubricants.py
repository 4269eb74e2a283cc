"""A lubricant's viscosity, from its grade and temperature."""

import math

# Kinematic viscosity in mm²/s at 40 °C and at 100 °C, typical of mineral oils with a viscosity
# index of 95 to 100. An ISO grade is the first figure itself.
OIL_GRADES = {
    "VG 32": (32.0, 5.4),
    "VG 46": (46.0, 6.8),
    "VG 68": (68.0, 8.7),
    "VG 100": (100.0, 11.2),
    "VG 150": (150.0, 14.7),
    "VG 220": (220.0, 19.0),
    "VG 320": (320.0, 24.1),
    "SAE 30": (105.0, 11.7),
    "SAE 40": (140.0, 14.2),
}
_OIL_KG_M3_AT_15_C, _OIL_EXPANSION_PER_K = 890.0, 7e-4
_KELVIN = 273.15


def oil_viscosity_Pa_s(grade: str, temperature_C: float) -> float:
    """Walther's equation (ASTM D341): log log(ν + 0.7) is linear in log T."""
    cool, hot = (math.log(math.log(viscosity + 0.7)) for viscosity in OIL_GRADES[grade])
    share = math.log((temperature_C + _KELVIN) / (40 + _KELVIN), (100 + _KELVIN) / (40 + _KELVIN))
    kinematic = math.exp(math.exp(cool + share * (hot - cool))) - 0.7
    return 1e-6 * kinematic * _OIL_KG_M3_AT_15_C * (1 - _OIL_EXPANSION_PER_K * (temperature_C - 15))


def water_viscosity_Pa_s(temperature_C: float) -> float:
    """Vogel's equation for fresh water. Seawater is a little thicker, so this is the safe side."""
    return 2.414e-5 * 10 ** (247.8 / (temperature_C + _KELVIN - 140))
