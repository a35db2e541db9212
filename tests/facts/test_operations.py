"""What the analysis knows of ranks and methods, held to torch."""

import pytest

from devicefix.facts.knowledge import operations

torch = pytest.importorskip("torch")
HOMES = (torch.nn.functional, torch, torch.linalg, torch.fft, torch.special, torch.Tensor)


def homes_of(name):
    return [home for home in HOMES if hasattr(home, name)]


FACTORY_ARGUMENTS = {
    **dict.fromkeys(("linspace", "logspace"), (0, 1, 3)),
    **dict.fromkeys(("tril_indices", "triu_indices", "range"), (2, 3)),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", sorted(operations.RANKED_FACTORIES))
def test_factories_take_a_device_and_have_the_listed_rank(name):
    factory = getattr(torch, name, None) or getattr(torch.fft, name)
    made = factory(*FACTORY_ARGUMENTS.get(name, (3,)), device="cpu")
    assert made.dim() == max(operations.RANKED_FACTORIES[name], 0)


@pytest.mark.parametrize(("name", "dtype"), operations.TYPED_CONSTRUCTORS.items())
def test_typed_constructors_have_the_listed_dtype_and_refuse_other_devices(name, dtype):
    constructor = getattr(torch, name)
    assert constructor([1]).dtype is getattr(torch, dtype)
    with pytest.raises(RuntimeError, match="legacy constructor"):
        constructor([1], device="cuda")


@pytest.mark.parametrize(
    "table",
    [
        "KEEPING_RANK",
        "AT_LEAST_1D",
        "AT_LEAST_2D",
        "RESHAPING",
        "REDUCING",
        "SPLITTING",
        "WITH_INDICES",
        "LOSSES",
        "RANDOM_FILLS",
        "LEAVING",
    ],
)
def test_every_listed_name_exists(table):
    assert [name for name in getattr(operations, table) if not homes_of(name)] == []


def test_what_leaves_torch_gives_no_tensor():
    results = [getattr(torch.ones(1), name)() for name in operations.LEAVING]
    assert not any(map(torch.is_tensor, results))


def test_methods_that_show_a_tensor_belong_to_no_array_or_container():
    numpy = pytest.importorskip("numpy")
    for name in operations.TENSOR_ONLY - {"view"}:
        assert callable(getattr(torch.Tensor, name))
        assert not any(
            callable(getattr(kind, name, None)) for kind in (numpy.ndarray, list, dict, str)
        )
