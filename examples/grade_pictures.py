"""Grade pictures: a pretrained encoder turns each into numbers, and a ranker learns the grades from those.

FOLDER has one folder of pictures for each rank, and the ranks follow their names: 0-sharp, 1-soft and so on. Without
FOLDER, crops of scikit-learn's two sample photographs are blurred in known steps; it trains on one photograph and is
tested on the other. It needs `pip install timm`, and downloads the encoder from the Hugging Face Hub.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps
from sklearn.datasets import load_sample_image
from sklearn.model_selection import train_test_split

import ordrank

BLURS = {"0-sharp": 0.0, "1-soft": 0.6, "2-blurred": 1.2, "3-smeared": 2.4}
CROP = 96


def write_blurred_crops(folder: Path, photograph: str, each: int) -> Path:
    rng, whole = np.random.default_rng(0), Image.fromarray(load_sample_image(photograph))
    for grade, radius in BLURS.items():
        (folder / grade).mkdir(parents=True)
        blurred = whole.filter(ImageFilter.GaussianBlur(radius))
        for number in range(each):
            left, top = (int(rng.integers(side - CROP)) for side in whole.size)
            blurred.crop((left, top, left + CROP, top + CROP)).save(folder / grade / f"{number}.png")
    return folder


def pictures_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*/*") if path.suffix.lower() in Image.registered_extensions())


def natural(name: str) -> list[str]:
    """A key that sorts 2 before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def encode(paths: list[Path], name: str, size: int) -> NDArray[np.float32]:
    encoder = timm.create_model(name, pretrained=True, num_classes=0).eval()
    settings = timm.data.resolve_model_data_config(encoder) | {"input_size": (3, size, size), "crop_pct": 1.0}
    prepare = timm.data.create_transform(**settings)
    batches = []
    with torch.inference_mode():
        for first in range(0, len(paths), 32):
            pictures = [ImageOps.exif_transpose(Image.open(path)).convert("RGB") for path in paths[first : first + 32]]
            batches.append(encoder(torch.stack([prepare(picture) for picture in pictures])).numpy())
    return np.concatenate(batches)


def grade(train: list[Path], test: list[Path], encoder: str, size: int) -> None:
    known, truth = ([path.parent.name for path in paths] for paths in (train, test))
    order = sorted({*known, *truth}, key=natural)
    features = encode(train + test, encoder, size)
    model = ordrank.OrdinalLogistic(order=order).fit(features[: len(train)], known)
    found = model.evaluate(features[len(train) :], truth)
    print(f"{len(train)} pictures to train on and {len(test)} to test on, graded {' < '.join(order)}")
    print(f"mean error {found['mae']:.2f} grades, against {found['baseline_cost']:.2f} for the best constant guess")
    print(f"truth down, prediction across:\n{found['confusion'].astype(int)}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
    options.add_argument("--encoder", default="resnet18.a1_in1k", help="the name of a model in timm")
    options.add_argument("--size", type=int, default=224, help="the side to which your pictures are scaled")
    chosen = options.parse_args()
    if chosen.folder is not None:
        if not (paths := pictures_in(chosen.folder)):
            options.error(f"{chosen.folder} has no folders of pictures")
        train, test = train_test_split(paths, stratify=[path.parent.name for path in paths], random_state=0)
        return grade(train, test, chosen.encoder, chosen.size)
    with tempfile.TemporaryDirectory() as scratch:
        train = pictures_in(write_blurred_crops(Path(scratch, "train"), "china.jpg", 50))
        test = pictures_in(write_blurred_crops(Path(scratch, "test"), "flower.jpg", 20))
        grade(train, test, chosen.encoder, CROP)


if __name__ == "__main__":
    main()
