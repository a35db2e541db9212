"""Decides what a patch did to a command."""

from __future__ import annotations

from typing import Literal, NamedTuple, Protocol

from .machine import DEFAULT_GPU_MEMORY, Machine
from .outputs import Difference, first_difference
from .trials import Trial, describe_machine

Word = Literal["fixed", "still fails", "was not failing", "broken by the patch"]


class Runner(Protocol):
    def run(self, machine: Machine, *, patched: bool) -> Trial: ...


class Verdict(NamedTuple):
    word: Word
    reason: str
    before: Trial
    after: Trial
    output: Literal["same", "different", "not compared"] = "not compared"
    difference: Difference | None = None

    @property
    def is_good(self) -> bool:
        return self.word in ("fixed", "was not failing")


def judge(bench: Runner, machine: Machine, has_patch: bool) -> Verdict:
    machine = machine._replace(seeded=True)
    before = bench.run(machine, patched=False)
    if not has_patch:
        word: Word = "was not failing" if before.passed else "still fails"
        return Verdict(word, "There is no fix to apply.", before, before)
    return _Case(bench, before, bench.run(machine, patched=True)).decide()


class _Case(NamedTuple):
    bench: Runner
    before: Trial
    after: Trial

    def decide(self) -> Verdict:
        before, after = self.before, self.after
        if before.passed:
            return self._regression(before, after) or self._say("was not failing", before)
        if before.outcome.status is None and not after.passed:
            return self._still_failing()
        if single := self._on_one_device():
            patched = self.bench.run(single.machine, patched=True)
            if broken := self._regression(single, patched):
                return broken
        if after.passed:
            return self._check_output(single)
        is_new_kind = not after.outcome.mismatches and _error(after) != _error(before)
        # Such a failure is the patch's doing only if the original can get past it.
        if is_new_kind and (single or self._tolerant(patched=False).passed):
            reason = f"It now fails in a way that the original does not: {after.failure}"
            return Verdict("broken by the patch", reason, before, after)
        return self._still_failing()

    def _still_failing(self) -> Verdict:
        return Verdict("still fails", self.after.failure, self.before, self.after)

    def _on_one_device(self) -> Trial | None:
        """A passing run of the original on one roomy GPU, or else on the CPU."""
        for gpus in (1, 0):
            machine = self.before.machine._replace(gpus=gpus, memory=_roomy(self.before.machine))
            if machine != self.before.machine:
                trial = self.bench.run(machine, patched=False)
                if trial.passed:
                    return trial
        return None

    def _tolerant(self, *, patched: bool) -> Trial:
        machine = self.before.machine._replace(keep_going=True, one_random_stream=True)
        return self.bench.run(machine, patched=patched)

    def _check_output(self, single: Trial | None) -> Verdict:
        """Output may depend on the hardware, so the last word has the original on the same GPUs."""
        if single and not self._difference(single, self.after):
            return self._say("fixed", single)
        reference = self._tolerant(patched=False)
        if not reference.passed:
            reason = "The original passes nowhere, so the output was not compared."
            if single:
                reason = (
                    f"The output matches the original's on {describe_machine(single.machine)}, "
                    f"but is another on {describe_machine(self.after.machine)}."
                )
            return Verdict("fixed", reason, self.before, self.after)
        if not self._difference(reference, self.after):
            return self._say("fixed", reference)
        patched = self._tolerant(patched=True)  # that machine draws other random numbers
        return self._regression(reference, patched) or self._say("fixed", reference)

    def _regression(self, original: Trial, patched: Trial) -> Verdict | None:
        where = describe_machine(original.machine)
        if not patched.passed:
            reason = (
                f"On {where} the original passes, and the patched code fails: {patched.failure}"
            )
            return Verdict("broken by the patch", reason, self.before, self.after)
        if difference := self._difference(original, patched):
            reason = (
                f"On {where}, line {difference.line} of the output was {difference.original!r} "
                f"and is now {difference.patched!r}."
            )
            word: Word = "broken by the patch"
            return Verdict(word, reason, self.before, self.after, "different", difference)
        return None

    def _difference(self, original: Trial, patched: Trial) -> Difference | None:
        def again() -> str:
            return self.bench.run(original.machine, patched=False).stdout

        return first_difference(original.stdout, patched.stdout, again)

    def _say(self, word: Word, reference: Trial) -> Verdict:
        reason = f"The output matches the original's on {describe_machine(reference.machine)}."
        return Verdict(word, reason, self.before, self.after, "same")


def _roomy(machine: Machine) -> int:
    return max(machine.memory, DEFAULT_GPU_MEMORY) * max(machine.gpus, 1)


def _error(trial: Trial) -> str:
    return trial.failure.partition("\n")[0]
