"""Decides what a patch did to a command."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..machine import DEFAULT_GPU_MEMORY, Machine
from .outputs import Difference, differences
from .trials import Bench, Trial, describe_machine

Word = Literal["fixed", "still fails", "was not failing", "broken by the patch"]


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


def judge(bench: Bench, machine: Machine) -> Verdict:
    machine = machine._replace(seeded=True)
    before = bench.run(machine, patched=False)
    if not bench.changes:
        word: Word = "was not failing" if before.passed else "still fails"
        return Verdict(word, "There is no fix to apply.", before, before)
    return _Case(bench, before, bench.run(machine, patched=True)).decide()


class _Case:
    def __init__(self, bench: Bench, before: Trial, after: Trial) -> None:
        self._bench, self._before, self._after = bench, before, after
        self._reruns: dict[Machine, str] = {}

    def decide(self) -> Verdict:
        before, after = self._before, self._after
        if before.passed:
            return self._regression(before, after) or self._matching("was not failing", before)
        if before.outcome.status is None and not after.passed:
            return self._verdict("still fails", after.failure)
        if single := self._on_one_device():
            patched = self._bench.run(single.machine, patched=True)
            if broken := self._regression(single, patched):
                return broken
        if after.passed:
            return self._check_output(single)
        is_new_kind = not after.outcome.mismatches and _error(after) != _error(before)
        # Such a failure is the patch's doing only if the original can get past it.
        if is_new_kind and (single or self._tolerant(patched=False).passed):
            reason = f"It now fails in a way that the original does not: {after.failure}"
            return self._verdict("broken by the patch", reason)
        return self._verdict("still fails", after.failure)

    def _on_one_device(self) -> Trial | None:
        """A passing run of the original on one GPU that holds everything, or else on the CPU."""
        asked = self._before.machine
        memory = max(asked.memory, DEFAULT_GPU_MEMORY) * max(asked.gpus, 1)
        for machine in (asked._replace(gpus=1, memory=memory), asked._replace(gpus=0)):
            if machine != asked and (trial := self._bench.run(machine, patched=False)).passed:
                return trial
        return None

    def _tolerant(self, *, patched: bool) -> Trial:
        machine = self._before.machine._replace(keep_going=True, one_random_stream=True)
        return self._bench.run(machine, patched=patched)

    def _check_output(self, single: Trial | None) -> Verdict:
        """Output may depend on the hardware, so the original on the same GPUs has the last word."""
        found = self._differences(single, self._after) if single else []
        if single and not found:
            return self._matching("fixed", single)
        reference = self._tolerant(patched=False)
        if reference.passed:
            found = self._differences(reference, self._after)
            if not all(each.is_count for each in found):
                patched = self._tolerant(patched=True)  # that machine draws other random numbers
                if broken := self._regression(reference, patched, counts=False):
                    return broken
                found = self._differences(reference, patched)
        elif single:
            reference = single
        else:
            return self._verdict("fixed", "The original passes nowhere, so no output was compared.")
        if not found:
            return self._matching("fixed", reference)
        where = describe_machine(reference.machine)
        reason = f"Check this, which may come from the placement: against {where}, {found[0]}."
        return self._verdict("fixed", reason)._replace(output="different", difference=found[0])

    def _regression(self, original: Trial, patched: Trial, counts: bool = True) -> Verdict | None:
        """Without `counts`, the number of devices or parameters in use may differ."""
        where = describe_machine(original.machine)
        if not patched.passed:
            reason = f"On {where} the original passes and the patched code fails: {patched.failure}"
            return self._verdict("broken by the patch", reason)
        for difference in self._differences(original, patched):
            if counts or not difference.is_count:
                verdict = self._verdict("broken by the patch", f"On {where}, {difference}.")
                return verdict._replace(output="different", difference=difference)
        return None

    def _differences(self, original: Trial, patched: Trial) -> list[Difference]:
        def again() -> str:
            machine = original.machine
            if machine not in self._reruns:
                self._reruns[machine] = self._bench.run(machine, patched=False).stdout
            return self._reruns[machine]

        return differences(original.stdout, patched.stdout, again)

    def _matching(self, word: Word, reference: Trial) -> Verdict:
        reason = f"The output matches the original's on {describe_machine(reference.machine)}."
        return self._verdict(word, reason)._replace(output="same")

    def _verdict(self, word: Word, reason: str) -> Verdict:
        return Verdict(word, reason, self._before, self._after)


def _error(trial: Trial) -> str:
    return trial.failure.partition("\n")[0]
