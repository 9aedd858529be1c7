"""The default model's files, in the Hugging Face cache."""

import logging
import sys
from pathlib import Path

from kb.encoders.protocol import ModelUnavailableError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
WEIGHTS = "onnx/model_quantized.onnx"
TOKENIZER = "tokenizer.json"


def cached_model_folder() -> Path | None:
    # The hub's own look-up imports its HTTP stack, a quarter of a second; the cache layout is documented.
    from huggingface_hub.constants import HF_HUB_CACHE

    snapshots = Path(HF_HUB_CACHE) / f"models--{REPOSITORY.replace('/', '--')}" / "snapshots"
    whole = (s for s in sorted(snapshots.glob("*")) if (s / WEIGHTS).is_file() and (s / TOKENIZER).is_file())
    return next(whole, None)


def download_model(*, again: bool = False) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        # One probe with a short limit: offline, the download itself would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, WEIGHTS), timeout=5)
        print(f"Downloading {REPOSITORY} (23 MB), once.", file=sys.stderr)
        hf_hub_download(REPOSITORY, WEIGHTS, force_download=again)
        return Path(hf_hub_download(REPOSITORY, TOKENIZER, force_download=again)).parent
    except Exception as fault:  # the hub lets through the faults of whichever HTTP library it runs on
        raise ModelUnavailableError(
            "The embedding model could not be downloaded, so only signatures and words are used."
        ) from fault
