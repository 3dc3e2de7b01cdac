"""Grade pictures: a pretrained encoder turns each into numbers, and a ranker learns the grades from those.

FOLDER has one folder of pictures for each rank, and the ranks follow their names: 0-clean, 1-grainy and so on. Without
FOLDER, crops of scikit-learn's two sample photographs get noise in known steps; training and test crops come from
different parts of them. It needs `pip install timm`, and downloads the encoder from the Hugging Face Hub.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_images
from sklearn.model_selection import train_test_split

import ordrank

# The standard deviation of the added noise, in levels of 255.
NOISE = {"0-clean": 0, "1-grainy": 8, "2-noisy": 16, "3-ruined": 32}
CROP = 96


def write_noisy_crops(folder: Path, part: slice, each: int, rng: np.random.Generator) -> Path:
    """`each` crops for each grade, from the columns `part` of the photographs."""
    photographs = [photograph[:, part] for photograph in load_sample_images().images]
    for grade, deviation in NOISE.items():
        (folder / grade).mkdir(parents=True)
        for number in range(each):
            photograph = photographs[number % len(photographs)]
            top, left = (rng.integers(side - CROP) for side in photograph.shape[:2])
            crop = photograph[top : top + CROP, left : left + CROP] + rng.normal(0, deviation, (CROP, CROP, 3))
            Image.fromarray(crop.clip(0, 255).astype(np.uint8)).save(folder / grade / f"{number}.png")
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
        rng = np.random.default_rng(0)
        train = pictures_in(write_noisy_crops(Path(scratch, "train"), slice(None, 420), 50, rng))
        test = pictures_in(write_noisy_crops(Path(scratch, "test"), slice(420, None), 20, rng))
        grade(train, test, chosen.encoder, CROP)


if __name__ == "__main__":
    main()
