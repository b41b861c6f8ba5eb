"""From a path or a hub name to a GGUF file on disk."""

import os
import re
import shutil
from pathlib import Path

from filelock import FileLock, Timeout
from huggingface_hub import cached_assets_path

from groundcall.core.errors import ModelError
from groundcall.models.local.progress import progress, tell

CONVERTED = {
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}
"""The models that are converted here from their publisher's safetensors, each at a fixed revision."""

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?::(\w[\w./-]*))?", re.IGNORECASE)


def gguf_file(source: str) -> Path:
    """The file that `source` names. Once it is on disk, this uses no network."""
    path, named = Path(os.path.expanduser(source)), _HUB_NAME.fullmatch(source)
    try:
        if named and not path.is_file():
            path = _cached(named[1], named[2] or "")
        if not path.is_file():
            raise ModelError(
                f"{source} is neither a file nor a hub name. Write local:PATH.gguf or local:OWNER/REPOSITORY."
            )
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ModelError(f"{path} is not a GGUF file. Give a model in llama.cpp's format.")
    except OSError as error:
        raise ModelError(
            f"The model {source} cannot be read or stored: {error}. Check the permissions and the free "
            "space; HF_HOME sets where downloads go."
        ) from error
    return path.resolve()


def _cached(repository: str, choice: str) -> Path:
    folder = cached_assets_path("groundcall", "models", f"{repository}/{choice}".rstrip("/").lower())
    target, parts = folder / "model.gguf", folder / "parts"
    if target.exists():
        return target
    lock = FileLock(folder / "lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        tell(f"Waiting for another process that is preparing {repository}.")
        held = lock.acquire()
    with held:
        if not target.exists():
            parts.mkdir(exist_ok=True)
            # Only a whole file ever has the final name.
            _prepared(repository, choice, parts).replace(target)
            shutil.rmtree(parts, ignore_errors=True)
    return target


def _prepared(repository: str, choice: str, parts: Path) -> Path:
    from groundcall.models.local import convert, hub

    known = next((name for name in CONVERTED if name.lower() == repository.lower()), None)
    if known is None or choice:
        name, revision = hub.choose_gguf(repository, choice)
        file = hub.download(repository, revision, [name], parts)[name]
        # A file in the hub's own cache belongs to other programs too.
        return file if file.parent == parts else Path(shutil.copyfile(file, parts / "copy"))
    files = hub.download(known, CONVERTED[known], convert.FILES, parts)
    converted = parts / "converted"
    tell(f"Converting {known} to 8 bits, once.")
    with progress("Converting", files["model.safetensors"].stat().st_size) as report:
        convert.convert(files, converted, report)
    with converted.open("ab") as written:
        os.fsync(written.fileno())
    return converted
