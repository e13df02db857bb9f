"""Frame rates, as a file's rounded frame time means them."""

import numpy as np

_COMMON = (24, 30, 60, 120, 240)  # frames a second; NTSC video runs at 1000/1001 of each


def standard_frame_time(stated: float) -> float:
    """The frame time that `stated` is short for: 0.008333 means 1/120, and 0.016683 means 1001/60000."""
    digits, _, exponent = np.format_float_scientific(stated, trim="-").partition("e")
    places = len(digits.replace(".", ""))
    last_place = 10.0 ** (int(exponent) - places + 1)
    # Exporters round, cut, or carry an error into the last place. Of three places, 0.0334 is NTSC's 29.97.
    most_above = last_place if places > 3 else last_place / 2
    rates: list[float] = [*_COMMON] if places == 2 else []
    if places > 2:
        rates = [max(round(1 / stated), 1), *(rate * 1000 / 1001 for rate in _COMMON)]
    # Some work it out in float32, and then print every digit.
    slack = 1e-7 * stated
    return next(
        (1 / rate for rate in rates if -last_place - slack < stated - 1 / rate < most_above + slack), stated
    )


def frame_rate(frame_time: float) -> float:
    """Frames a second, without the last bit's error that a plain reciprocal can have."""
    return float(f"{1 / frame_time:.14g}")
