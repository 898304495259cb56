"""Gets a model into a folder that onnxruntime can load. A child process downloads, so a stalled hub holds up nobody."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from graphkb import config

GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "model.onnx", "onnx/model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
BUSY = 75  # the exit code while another process is fetching the same model


def is_folder(model: str) -> bool:
    return os.path.isdir(config.user_path(model)) or model.startswith((".", "~")) or Path(model).is_absolute()


def graph_in(folder: Path) -> Path | None:
    return next((folder / name for name in GRAPHS if os.path.isfile(folder / name)), None)


def folder_for(model: str) -> Path:
    """Where the model is, or will be once fetched. Stores share it, beside the hub's own cache."""
    name = model.replace("/", "--")
    if is_folder(model):
        given = config.user_path(model)
        if graph_in(given):
            return given
        if not os.path.isfile(weights := given / "model.safetensors"):
            raise FileNotFoundError(f"{given} holds neither model.onnx nor model.safetensors")
        name = f"{given.name}-{hashlib.sha256(f'{given} {weights.stat().st_mtime_ns}'.encode()).hexdigest()[:12]}"
    home = config.setting("HF_HOME") or Path(config.setting("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    return config.user_path(home) / "assets" / "graphkb" / name


def lock_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")


def fetch(model: str) -> None:
    """Publishes the whole folder at once, so that its presence means that it is complete."""
    target, get = folder_for(model), _getter(model)
    with FileLock(lock_of(target), timeout=0), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if target.exists():
            return
        made = Path(scratch, "model")
        (made / POOLING).parent.mkdir(parents=True)
        shutil.copyfile(get(TOKENIZER) or _lacks(TOKENIZER), made / TOKENIZER)
        if pooling := get(POOLING):
            shutil.copyfile(pooling, made / POOLING)
        if graph := next(filter(None, map(get, GRAPHS)), None):
            shutil.copyfile(graph, made / "model.onnx")
        else:
            from graphkb.store.embedding import bert

            weights, settings = (get(name) or _lacks(name) for name in ("model.safetensors", "config.json"))
            (made / "model.onnx").write_bytes(bert.convert(weights, settings))
        made.rename(target)


def _getter(model: str) -> Callable[[str], Path | None]:
    """Gives a file of the model, or None if it has no such file."""
    if is_folder(model):
        return lambda name: file if os.path.isfile(file := config.user_path(model) / name) else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    def download(name: str) -> Path | None:
        try:
            return Path(hf_hub_download(model, name))
        except (EntryNotFoundError, HfHubHTTPError) as error:
            # The tokenizer is asked for first, and every model has one.
            if name != TOKENIZER and not _is_outage(error):
                return None
            raise OSError("the model hub is out of reach, or has no such model") from error

    return download


def _is_outage(error: BaseException) -> bool:
    """If that were taken for a missing file, the model would be kept for good without it."""
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    return any(each.status_code >= 500 or each.status_code == 429 for each in responses if each is not None)


def _lacks(name: str) -> Path:
    raise FileNotFoundError(f"its {name} could not be had")


if __name__ == "__main__":
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    try:
        fetch(sys.argv[1])
    except Timeout:
        sys.exit(BUSY)
    except Exception as error:
        sys.exit(" ".join(str(error).split()))
