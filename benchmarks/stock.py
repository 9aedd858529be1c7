"""The stack that kb is timed against: sentence-transformers on title and body, flat FAISS, and bm25s.

python benchmarks/stock.py index THREADS.jsonl.gz FOLDER
python benchmarks/stock.py search LOG FOLDER
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import bm25s
import faiss
import numpy as np
from corpus import Row, read_rows
from sentence_transformers import SentenceTransformer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def text_of(thread: Row) -> str:
    return f"{thread['title']}\n{thread.get('body') or ''}"


def save(texts: Sequence[str], vectors: np.ndarray, folder: Path) -> None:
    words = bm25s.BM25()
    words.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
    words.save(folder, show_progress=False)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    faiss.write_index(index, str(folder / "flat.faiss"))


class Stock:
    def __init__(self, folder: Path) -> None:
        self.model = SentenceTransformer(MODEL, local_files_only=True)
        self.vectors = faiss.read_index(str(folder / "flat.faiss"))
        self.words = bm25s.BM25.load(folder)

    def search(self, text: str) -> list[int]:
        near = self.vectors.search(self.model.encode([text], show_progress_bar=False), 3)[1]
        worded = self.words.retrieve(bm25s.tokenize([text], show_progress=False), k=3, show_progress=False)[0]
        return [*near[0].tolist(), *worded[0].tolist()]


if __name__ == "__main__":
    command, file, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if command == "index":
        texts = [text_of(thread) for thread in read_rows(file)]
        save(texts, SentenceTransformer(MODEL, local_files_only=True).encode(texts), folder)
    else:
        print(Stock(folder).search(file.read_text("utf-8")))
