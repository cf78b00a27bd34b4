"""Local Gabor binary patterns (Zhang, Shan, Gao, Chen and Zhang 2005)."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from facegraph.base.arrays import Bytes, Floats
from facegraph.features.lbp import lbp

SCALES = 5
DIRECTIONS = 8
_ENVELOPE = 2 * np.pi  # sigma: the envelope's deviation is one wavelength
_MARGIN = 30  # about two deviations of the widest envelope


def lgbp(image: Bytes | Floats, *, radius: float = 2) -> Bytes:
    """Uniform LBP codes, 0 to 58, of each Gabor magnitude of an (h, w) image: (40, h, w) uint8."""
    return np.stack([lbp(magnitude, radius=radius) for magnitude in gabor_magnitudes(image)])


def gabor_magnitudes(image: Bytes | Floats) -> Floats:
    """Magnitudes of an (h, w) image's responses to 5 scales x 8 directions of Gabor wavelet.

    Wave numbers are pi/2 divided by powers of sqrt(2), and the wavelets ignore constant brightness.
    The image is mirrored at its border. Returns (40, h, w) float32, finest scale first.
    """
    from scipy import fft

    if image.ndim != 2:
        raise ValueError(f"Gabor magnitudes need one grey image, not shape {image.shape}")
    padded = np.pad(np.asarray(image, np.float32), _MARGIN, mode="reflect")
    spectrum = fft.fft2(padded - padded.mean())
    inside = np.s_[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    return np.stack([np.abs(fft.ifft2(spectrum * wavelet)[inside]) for wavelet in _spectra(*padded.shape)])


@lru_cache(maxsize=2)
def _spectra(height: int, width: int) -> NDArray[np.float32]:
    """Each wavelet's Fourier transform: a Gaussian at its wave vector, less one that cancels the mean."""
    down = 2 * np.pi * np.fft.fftfreq(height)[:, None]
    right = 2 * np.pi * np.fft.fftfreq(width)
    spectra = []
    for wave_number in np.pi / 2 / np.sqrt(2) ** np.arange(SCALES):
        sharpness = (_ENVELOPE / wave_number) ** 2 / 2
        offset = np.exp(-sharpness * (down**2 + right**2 + wave_number**2))
        for angle in np.pi * np.arange(DIRECTIONS) / DIRECTIONS:
            detuning = (down - wave_number * np.sin(angle)) ** 2 + (right - wave_number * np.cos(angle)) ** 2
            spectra.append(2 * np.pi * (np.exp(-sharpness * detuning) - offset))
    # Rounding clears the far tails, whose subnormal numbers would slow every transform.
    return np.round(spectra, 9).astype(np.float32)
