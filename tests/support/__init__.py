"""What the tests share: running symd, building the corpus, and asking the oracles."""
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CORPUS = ROOT / "corpus"
