"""The versions that must match for two machines to write the same bytes. Workers import this first, so it is light."""

from pycontrol.util.fingerprints import get_environment_identity, get_library_versions, hash_code
from pycontrol.version import __version__


def get_software_versions() -> dict[str, str]:
    """Stricter than a sequence's identity, because the machines also exchange objects of any class."""
    return {
        "fogtown": __version__,
        "fogtown's source": hash_code("dataset_spec", "pycontrol"),
        **get_environment_identity(),
        **get_library_versions(["distributed", "embreex", "pydantic"]),
    }
