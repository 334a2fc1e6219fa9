"""The branches of generation, each with a stamp of its own, so that a change to one spares the others."""

from dataclasses import replace
from pathlib import Path

from safepro.config.fields import Stage
from safepro.config.generation import SCENARIO, SUBSTANCE
from safepro.config.prompts import Prompts
from safepro.config.stages import as_json, section
from safepro.config.steps import COMPARED, branch_config, reads_prompt
from safepro.runtime.digests import SHIPPED_FILES, named_files, stamp_file
from safepro.store.contents import content_digest
from safepro.store.run import Run
from safepro.utils.base import digest


class Branch:
    def __init__(self, name: str, whole: Run) -> None:
        config = branch_config(whole.config, name)
        texts = {prompt: text for prompt, text in whole.prompts.texts.items() if reads_prompt(name, prompt)}
        self._name, self.run = (
            name,
            replace(whole, config=config, given_prompts=Prompts(texts, config.prompts)),
        )
        # Of the three, only the scenario track takes reference files from the mirror.
        reader = config if name == SCENARIO else config.model_copy(update={"mirror": None})
        named = named_files(replace(whole, config=reader), Stage.TASKS)
        self.user_files = [path for path in named if path.is_file()]
        contents = [content_digest(path) for path in (*SHIPPED_FILES, *named)]
        self.digest = digest(name, as_json(section(config, Stage.TASKS)), texts, contents)

    @property
    def files(self) -> list[Path]:
        """Its stamp and all that it has written."""
        run, name = self.run, self._name
        retrieved = {
            SCENARIO: [run.seeds, run.examples],
            SUBSTANCE: [run.facts],
            COMPARED: [run.compared_tasks],
        }
        shards = run.step_shard(name, "").parent.glob(f"{name}-*")
        stamp = stamp_file(run, Stage.TASKS, self.digest)
        return [stamp, *retrieved[name], run.track_file(name, "plan").parent, *shards]

    @property
    def is_current(self) -> bool:
        stamp, *written = self.files
        return stamp.exists() and not any(path.suffix == ".outage" for path in written)
