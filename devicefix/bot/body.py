"""The text of the bot's pull request, and of one finding wherever it is told."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

from ..engine.plan.series import explanation
from ..model.findings import FileError, Finding
from ..sim.records import FailingTest
from .fingerprints import digest
from .forge import Repository
from .markdown import Section, code, count, fit, prose
from .marker import Marker
from .offer import Offer
from .snapshot import Snapshot

TITLE = "Keep tensors on the same device"
WITHDRAWAL = (
    "The base branch no longer needs these changes, so devicefix is closing this pull request. "
    "It will open another if it finds something new."
)
_FAILURES_SHOWN = 3
_LONGEST_ERROR = 300
_OPT_OUT = """\
### To opt out

- **Of these changes:** close this pull request. They will not be offered again.
- **For one statement:** add the comment `# devicefix: ignore[RULE]` on the base branch.
- **For a rule or a folder:** set `ignore = ["RULE"]` or `exclude = ["folder/"]` under \
`[tool.devicefix]` in `pyproject.toml`. With `exclude = ["*"]` nothing is ever offered.

You may push to this branch: devicefix then stops updating it."""


class Narrator(NamedTuple):
    """Tells findings with links to the commit in which they were found."""

    repository: Repository
    snapshot: Snapshot

    def link(self, path: str, line: int) -> str:
        if path not in self.snapshot.files:  # A plug-in may point anywhere.
            return code(f"{path}:{line}")
        url = f"{self.repository.html_url}/blob/{self.snapshot.commit}/{quote(os.fsencode(path))}"
        try:
            line, _, cell = self.snapshot.project.source(path).locate(line)
        except FileError:
            cell = None
        if cell is None:
            return f"[{code(f'{path}:{line}')}]({url}#L{line})"
        return f"[{code(path)}, cell {cell}, line {line}]({url})"

    def tell(
        self, finding: Finding, why_unfixed: str | None = None, failures: Sequence[FailingTest] = ()
    ) -> str:
        """One item of a list: the place and the fault, its evidence, and the fix."""
        lines = [f"{self.link(finding.path, finding.span.line)}: {prose(finding.message)}"]
        lines += [
            f"{self.link(path, line)}: {prose(note)}" for path, line, note in finding.evidence
        ]
        lines += map(_failure, failures[:_FAILURES_SHOWN])
        if rest := failures[_FAILURES_SHOWN:]:
            lines.append(f"{count(len(rest), 'more failure')} of the run had this cause.")
        if finding.fix:
            label = "Fix" if finding.fix.safe else "Unsafe fix"
            lines.append(f"{label}: {prose(finding.fix.summary)}")
        if why_unfixed:
            lines.append(f"Not fixed ({code(finding.rule)}), because {prose(why_unfixed)}.")
        return "\n  - ".join(lines)


def _failure(test: FailingTest) -> str:
    error = test.error.strip().partition("\n")[0][:_LONGEST_ERROR]
    who = code(test.name[:_LONGEST_ERROR]) if test.name else "the program"
    return f"**Proof:** on simulated GPUs, {who} fails with {code(error)}"


def marker_for(offer: Offer, head: str) -> Marker:
    """It changes with what the text lists, and not with line numbers."""
    names = offer.fingerprints
    rest = [*sorted(map(names.of, offer.unfixed)), *(path for path, _ in offer.problems)]
    rest += sorted(test.name for tests in offer.proven.values() for test in tests)
    fixed = frozenset(map(names.of, offer.plan.fixed))
    return Marker(fixed, head, digest(rest, 12), traced=bool(offer.proven))


def pull_request_body(repository: Repository, offer: Offer, marker: Marker) -> str:
    plan, narrator = offer.plan, Narrator(repository, offer.snapshot)
    unsafe = sum(finding.fix is not None and not finding.fix.safe for finding in plan.fixed)
    caution = "No fix here changes what a working program computes."
    if unsafe:
        caution = f"**{count(unsafe, 'fix')} here could change what a working program computes.**"
    head = (
        f"{marker}\n\n"
        f"devicefix made {count(len(plan.fixed), 'fix')} in {count(len(plan.changes), 'file')} "
        'against PyTorch\'s "Expected all tensors to be on the same device", with one commit for '
        f"each rule. {caution} It read the code and did not run it."
    )
    if offer.proven:
        head += (
            f" A recorded run on simulated GPUs proves the need for {len(offer.proven)} of them."
        )
    if offer.declined:
        head += f" Left out, as declined before: {count(len(offer.declined), 'fix')}."
    unfixed = [narrator.tell(finding, why) for finding, why in offer.unfixed.items()]
    problems = [f"{code(path)}: {prose(cause)}" for path, cause in offer.problems]
    sections = [
        *_rule_sections(offer, narrator),
        Section("### Found but not fixed", unfixed),
        Section("### Files that could not be checked", problems),
    ]
    return fit(head, sections, _OPT_OUT)


def _rule_sections(offer: Offer, narrator: Narrator) -> Iterator[Section]:
    docs = {rule.name: rule.doc for rule in offer.rules}
    items = defaultdict(list)
    # The proven ones come first, as a list that is too long loses its end.
    for finding in sorted(offer.plan.fixed, key=lambda each: each not in offer.proven):
        items[finding.rule].append(narrator.tell(finding, failures=offer.proven.get(finding, ())))
    for rule in sorted(items):
        paragraphs = (" ".join(text.split()) for text in explanation(docs.get(rule, "")))
        yield Section("\n\n".join([f"### {code(rule)}", *filter(None, paragraphs)]), items[rule])
