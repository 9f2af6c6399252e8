import pytest

from pycontrol.engines.builtin.backends.embree import EmbreeBackend
from pycontrol.engines.builtin.backends.software import SoftwareBackend
from pycontrol.jit.cuda import list_gpus
from pycontrol.jit.devices import CpuDevice

_BACKENDS = {
    "embree": EmbreeBackend,
    "software": lambda: SoftwareBackend(CpuDevice()),
    "cuda": lambda: SoftwareBackend(list_gpus()[0]),
}
_CUDA = pytest.param("cuda", marks=pytest.mark.gpu)


@pytest.fixture(scope="module", params=["embree", "software", _CUDA])
def backend(request):
    return _BACKENDS[request.param]()


@pytest.fixture(scope="module", params=["software", _CUDA])
def software_backend(request):
    return _BACKENDS[request.param]()
