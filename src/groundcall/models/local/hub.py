"""Downloads from the Hugging Face hub that go on where they stopped, which its own client's do not."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub
from huggingface_hub import get_session, hf_raise_for_status
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from rich.filesize import decimal

from groundcall.core.errors import GroundcallError, ModelError
from groundcall.models.local.progress import progress, tell

_PREFERRED = ("q4_k_m", "q8_0")
_ATTEMPTS = 4


def choose_gguf(repository: str, choice: str) -> tuple[str, str]:
    """The repository's one GGUF file with `choice` in its name, and the current revision."""
    with _reaching(repository):
        listing = huggingface_hub.model_info(repository, timeout=_timeout())
    names = [file.rfilename for file in listing.siblings or ()]
    whole = [n for n in names if n.lower().endswith(".gguf") and not re.search(r"mmproj|-of-\d{5}\.", n)]
    if not whole:
        raise ModelError(
            f"{repository} has no model in a single GGUF file. Name a repository that has one "
            "(such names often end in -GGUF), or give the path of a file."
        )
    for wanted in [choice.lower()] if choice else [*_PREFERRED, ""]:
        exact = [name for name in whole if re.search(rf"(^|[.-]){re.escape(wanted)}(\.gguf)?$", name.lower())]
        if len(found := exact or [name for name in whole if wanted in name.lower()]) == 1:
            return found[0], str(listing.sha)
    raise ModelError(
        f"Choose one file of {repository}, as local:{repository}:FILE. It has {', '.join(whole)}."
    )


def download(repository: str, revision: str, names: Sequence[str], folder: Path) -> dict[str, Path]:
    """Each file's path: in the hub's own cache if it is there already, else in `folder`."""
    cached = {
        name: huggingface_hub.try_to_load_from_cache(repository, name, revision=revision) for name in names
    }
    paths = {name: Path(path) for name, path in cached.items() if isinstance(path, str)}
    urls = {n: huggingface_hub.hf_hub_url(repository, n, revision=revision) for n in names if n not in paths}
    if not urls:
        return paths
    with _reaching(repository):
        files = {name: huggingface_hub.get_hf_file_metadata(url) for name, url in urls.items()}
        # Named by content, so that pieces of two revisions are never joined.
        paths |= {name: folder / re.sub(r"\W", "", str(file.etag)) for name, file in files.items()}
        total = sum(file.size or 0 for file in files.values())
        tell(f"Downloading {repository} ({decimal(total)}), once, to {folder.parent}")
        with progress("Downloading", total) as report:
            before = 0
            for name, file in files.items():
                for size in _fetch(urls[name], paths[name], file.size or 0):
                    report(before + size)
                before += file.size or 0
    for name, file in files.items():
        _verify(paths[name], str(file.etag), f"{name} of {repository}")
    return paths


def _fetch(url: str, path: Path, size: int) -> Iterator[int]:
    """Complete the file, yielding its length as it grows."""
    with path.open("ab") as file:
        yield file.tell()
        for attempt in range(1, _ATTEMPTS + 1):
            if file.tell() >= size:
                break
            headers = build_hf_headers() | {"range": f"bytes={file.tell()}-", "accept-encoding": "identity"}
            try:
                with get_session().stream("GET", url, headers=headers, timeout=_timeout()) as response:
                    hf_raise_for_status(response)
                    if response.status_code != 206:  # A mirror that ignores ranges sends it all.
                        file.truncate(file.seek(0))
                    for piece in response.iter_bytes():
                        file.write(piece)
                        yield file.tell()
            except Exception:
                if attempt == _ATTEMPTS:
                    raise
        if file.tell() < size:
            raise ConnectionError("the file ended early")
        file.flush()
        os.fsync(file.fileno())


def _verify(path: Path, etag: str, what: str) -> None:
    """The hub's tag for a large file is its SHA-256, and for a small one its id in git."""
    digest = hashlib.sha256() if len(etag) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        found = hashlib.file_digest(file, lambda: digest).hexdigest()
    if len(etag) == len(found) and etag != found:
        path.unlink()
        raise ModelError(f"The download of {what} was damaged and has been deleted. Try again.")


def _timeout() -> int:
    return max(huggingface_hub.constants.HF_HUB_DOWNLOAD_TIMEOUT, 30)


@contextmanager
def _reaching(repository: str) -> Iterator[None]:
    try:
        yield
    except GroundcallError:
        raise
    except Exception as error:  # The hub's client and its transport share no base class.
        status = error.response.status_code if isinstance(error, HfHubHTTPError) else None
        if status in (401, 403, 404):
            raise ModelError(
                f"The Hugging Face hub does not offer {repository} (HTTP {status}). Check the name, "
                "and set HF_TOKEN if the model is private or gated."
            ) from error
        cause = (
            f"HTTP {status}" if status else str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        )
        raise ModelError(
            f"{repository} cannot be downloaded: {cause}. Check the network and the free disk space, then "
            "try again; the download goes on where it stopped. Offline, give a file: local:PATH.gguf."
        ) from error
