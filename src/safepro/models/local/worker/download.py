"""Fetches the files that a model needs, and no others."""

import contextlib
import errno
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import errors, snapshot_download
from tqdm import tqdm  # type: ignore[import-untyped]

from .channel import Channel, Failure

CONFIG_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken"]
# Pickled weights can run code as they load, so they are never fetched.
WEIGHTS = ["model*.safetensors"]
SUBFOLDERS = ["*/*"]  # these hold other formats of the same model
ABANDONED_SECONDS = 3600


@dataclass
class WeightsSource:
    repo: str
    revision: str | None
    store: Path
    channel: Channel

    def config_files(self) -> Path:
        """Fetch the config and tokenizer first, to reject an unusable model before its weights come."""
        folder = self._fetch(CONFIG_FILES)
        self.revision = folder.name  # a branch may move before the weights are fetched
        if not (folder / "config.json").exists():
            raise Failure(f"{self.repo} has no config.json. Choose a model in the transformers format.")
        return folder

    def weights(self) -> Path:
        self._remove_abandoned_downloads()
        folder = self._fetch(WEIGHTS)
        if not any(folder.glob(WEIGHTS[0])):
            raise Failure(f"{self.repo} has no safetensors weights. Choose a model that has them.")
        return folder

    def _fetch(self, patterns: list[str]) -> Path:
        try:
            folder = snapshot_download(
                self.repo,
                revision=self.revision,
                cache_dir=self.store,
                allow_patterns=patterns,
                ignore_patterns=SUBFOLDERS,
                tqdm_class=_reporter(self.channel),
            )
        except Exception as error:  # the hub, its HTTP client and the disk share no base class
            raise self._explain(error) from error
        return Path(folder)

    def _explain(self, error: Exception) -> Failure:
        if isinstance(error, errors.RevisionNotFoundError):
            return Failure(
                f"{self.repo} has no revision {self.revision}. Give a commit hash from the model's page, "
                "or leave the revision out."
            )
        if isinstance(error, errors.GatedRepoError):
            return Failure(f"{self.repo} is gated. Accept its terms on huggingface.co and set HF_TOKEN.")
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if isinstance(error, errors.HFValidationError) or (
            response is not None and response.status_code in (401, 403, 404)
        ):
            wanted = f"{self.repo} at revision {self.revision}" if self.revision else self.repo
            return Failure(
                f"Hugging Face has no model {wanted} that you may read. Check its id (owner/name) on "
                "huggingface.co; for a private or gated model, set HF_TOKEN."
            )
        if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            return Failure(
                f"Cannot write to {self.store} ({error.strerror}), where {self.repo} would be kept. "
                "Set SAFEPRO_HOME to a folder that can be written, then run the same command again."
            )
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        return Failure(
            f"Could not download {self.repo}: {cause}\nCheck the network, any HF_* variables and the free "
            f"space in {self.store}, then run the same command again.",
            transient=True,
        )

    def _remove_abandoned_downloads(self) -> None:
        """Delete a killed run's partial downloads, which the hub's client neither resumes nor removes."""
        for part in self.store.glob("models--*/blobs/*.incomplete"):
            with contextlib.suppress(OSError):
                if time.time() - part.stat().st_mtime > ABANDONED_SECONDS:
                    part.unlink()


def _reporter(channel: Channel) -> type:
    """Make a progress bar class that reports bytes to the parent instead of drawing them."""

    class Reporter(tqdm):  # type: ignore[misc]
        furthest = 0  # the larger of the bytes received and the bytes written

        def display(self, *_: Any, **__: Any) -> None:
            if self.unit == "B" and (self.total or 0) > 1e7 and self.n > Reporter.furthest:
                first, Reporter.furthest = not Reporter.furthest, self.n
                channel.report(
                    f"downloading, {self.n / 1e9:.2f} of {self.total / 1e9:.2f} GB", announce=first
                )

    return Reporter
