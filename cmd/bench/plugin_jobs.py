"""The kernels that the plugin suites run, their data, and their plugins."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import data
import udfs
from harness import ROOT, Settings, Timing, run_process, run_weft

KERNELS = "cmd/bench/kernels"
WORDS = ["The", "quick", "BROWN", "Café", "of", "2024", "Zürich", "(new)", "Report:", "data", "&", "e-mail", "Q3,", ""]
NAMES = ["jane", "o.hara", "Émile", "li", "maximilian.berg", "sam_k"]
DOMAINS = ["shop.example", "mail.example.org", "uni-north.example", "a.test"]


@dataclass(frozen=True)
class Plugin:
    language: str
    folder: str
    # The class that replaces the column "text". Without one, the plugin has the function "net".
    text_class: str = ""
    # How many times as fast as the fastest per-value UDF it should be.
    target: float | None = None

    @property
    def extension(self) -> str:
        return f"bench_{Path(self.folder).name}"

    def install(self, settings: Settings) -> None:
        """Builds a copy, which leaves nothing among the sources."""
        copy = settings.work / "sources"
        for folder in ("abi", self.folder):
            shutil.copytree(ROOT / folder, copy / folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("target"))
        for file in ("go.mod", "go.sum"):
            shutil.copy(ROOT / file, copy)
        project = copy / self.folder
        if self.language == "Python":
            shutil.copy(udfs.__file__, project)
        else:
            run_process([settings.weft, "plugin", "build", project], settings.work)
        grant = [f"--name={self.extension}", "--domain=default"]
        run_process([settings.weft, "plugin", "add", project, *grant], settings.work)

    def run(self, settings: Settings, source: Path) -> Timing:
        """Writes weft.parquet."""
        job, params = ("text_plugin", {"class": self.text_class}) if self.text_class else ("numeric_plugin", {})
        return run_weft(settings, job, (), input=source, extension=self.extension, **params)


@dataclass(frozen=True)
class Kernel:
    name: str
    title: str
    # The input's columns, each as SQL over the row number i.
    columns: Mapping[str, str]
    # Of every column, and of the result.
    sql_type: str
    # It runs on this fraction of the benchmark's rows, as a per-value UDF takes seconds for each million.
    fraction: float
    plugins: tuple[Plugin, ...]
    per_value: Callable[..., Any]
    # Takes and gives Arrow arrays.
    with_numpy: Callable[..., Any] | None = None
    with_pandas: Callable[..., Any] | None = None

    def source(self, settings: Settings, rows: int) -> Path:
        return data.table(
            settings, self.name, rows, ", ".join(f"{sql} as {name}" for name, sql in self.columns.items())
        )


def one_of(words: list[str], salt: int) -> str:
    return f"{words}[1 + pick(i, {salt}, {len(words)})]"


def mostly(usual: str, odd: str) -> str:
    return f"case pick(i, 9, 100) when 0 then null when 1 then '{odd}' else {usual} end"


EMAIL = f"{one_of(NAMES, 0)} || pick(i, 1, 1000000) || '@' || {one_of(DOMAINS, 2)}"
TITLE = f"concat_ws(' ', {', '.join(one_of(WORDS, salt) for salt in range(7))}, if(i % 3 = 0, '', '#' || i))"
PII = Plugin("Go", "plugins/pii", "mask", target=2)
C_SLUG = Plugin("C", f"{KERNELS}/c", "slug", target=3)

MASK = Kernel("mask", "pii's mask of an email", {"text": mostly(EMAIL, "none")}, "varchar", 0.4, (PII,), udfs.mask)
SLUG = Kernel(
    "slug",
    "A string kernel: the slug of a title",
    {"text": mostly(TITLE, "?!")},
    "varchar",
    0.2,
    (
        C_SLUG,
        Plugin("Rust", f"{KERNELS}/rust", "slug", target=3),
        Plugin("Go", f"{KERNELS}/go", "slug"),
        Plugin("Python", f"{KERNELS}/python", "slug.Slug"),
    ),
    udfs.slug,
    udfs.slug_arrow,
    udfs.slug_pandas,
)
NET = Kernel(
    "net",
    "A numeric kernel: price * quantity * (1 - discount)",
    {
        "price": "pick(i, 0, 1000000) / 100",
        "quantity": "(1 + pick(i, 1, 50))::double",
        "discount": "pick(i, 2, 11) / 100",
    },
    "double",
    1,
    (Plugin("C", f"{KERNELS}/net", target=10),),
    udfs.net,
    udfs.net_arrow,
)
