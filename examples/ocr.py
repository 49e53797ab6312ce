"""Make the text in stored images searchable, with Tesseract. Usage: pigcrawl analyse examples/ocr.py"""

import csv
import statistics
import subprocess
from pathlib import Path

from pigcrawl import Analyser, Analysis

# Tesseract would treat a file in any other format as a list of files to read.
FORMATS = (".png", ".jpg", ".gif", ".webp", ".bmp", ".tif")
LEAST_CONFIDENCE = 50


class Ocr(Analyser):
    """An analyser that reads the text in an image. The score is Tesseract's mean confidence, from 0 to 1."""

    name = "ocr"

    def analyse(self, path: Path) -> Analysis | None:
        if path.suffix not in FORMATS:
            return None
        done = subprocess.run(["tesseract", path, "-", "tsv"], capture_output=True, text=True, timeout=120, check=True)
        rows = csv.DictReader(done.stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        words = [row for row in rows if float(row["conf"]) >= LEAST_CONFIDENCE and row["text"].strip()]
        if not words:
            return None
        return Analysis(
            " ".join(row["text"] for row in words), statistics.mean(float(row["conf"]) for row in words) / 100
        )
