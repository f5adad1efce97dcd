"""Keys and flags, as people write them."""

import re

_SPELLINGS = {
    word.lower(): word
    for word in (
        *("MRI", "PET", "CT", "MNI", "SUVR", "Centiloid", "PiB", "NAV4694"),
        *("SSIM", "PSNR", "FID", "MMD", "KID", "AUC", "NN", "SVM", "L1"),
    )
}


def title_of(name: str) -> str:
    title = " ".join(_SPELLINGS.get(word, word) for word in re.split("[_-]", name))
    return title[:1].upper() + title[1:]
