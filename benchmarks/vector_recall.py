"""Recall of FAISS indexes against exact search, on the vectors of 100,000 threads.

python benchmarks/vector_recall.py CORPUS_FOLDER WORK_FOLDER
"""

import sys
import time
from pathlib import Path

import faiss
import numpy as np
from corpus import LABELS, corpus, read_rows
from large_store import store_of

from kb.encoders import DEFAULT_MODEL, open_encoder
from kb.store import Store, vector_file
from kb.store.codec import unpack_vectors
from kb.store.writer import THREAD

DEPTH = 10


def main(folder: Path, work: Path) -> None:
    threads = corpus(folder, "ml-reports")
    titles = [threads[case["url"]]["title"] for case in read_rows(LABELS / "matches.jsonl")]
    queries = open_encoder(DEFAULT_MODEL).encode(titles)
    with Store.open(store_of(folder, 100_000, work)) as store:
        keys, data = zip(*store.rows("SELECT key, data FROM vectors WHERE kind = ?", THREAD), strict=True)
        ours = vector_file.build(store, THREAD).index
    vectors, keys = unpack_vectors(data), np.array(keys)
    exact = keys[np.argsort(-queries @ vectors.T)[:, :DEPTH]]

    def measure(name: str, index: faiss.Index, params: faiss.SearchParameters | None = None) -> None:
        start = time.perf_counter()
        found = [index.search(query[None], DEPTH, params=params)[1][0] for query in queries]
        each = 1000 * (time.perf_counter() - start) / len(queries)
        recall = np.mean([len(set(a) & set(b)) / DEPTH for a, b in zip(found, exact, strict=True)])
        print(f"{name:<28}recall {recall:.3f}  {each:.2f} ms  {len(faiss.serialize_index(index)) >> 20} MB")

    for lists in (8, 16, 32, 64, 128):
        measure(f"IVF{ours.nlist},SQ8, {lists} lists", ours, faiss.SearchParametersIVF(nprobe=lists))
    for name in ("Flat", "SQ8", "HNSW16,SQ8"):
        index = faiss.index_factory(vectors.shape[1], f"IDMap,{name}", faiss.METRIC_INNER_PRODUCT)
        start = time.perf_counter()
        index.train(vectors[:20_000])
        index.add_with_ids(vectors, keys)
        wide = faiss.SearchParametersHNSW(efSearch=64) if "HNSW" in name else None
        measure(f"{name} (built in {time.perf_counter() - start:.0f} s)", index, wide)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
