"""The registry of dehazing methods, keyed by name."""

from typing import NamedTuple

from dataset_spec.errors import FogtownError


class Method(NamedTuple):
    function: str  # module.function under pycontrol.dehaze.methods
    summary: str
    variant: bool = False  # a variant of another method; benchmarks run it only on request


METHODS = {
    "none": Method("none.remove_haze", "The input, unchanged"),
    "adaptive": Method("adaptive.remove_haze", "The default: tang14, scaled to the amount of haze, sparing the sky"),
    "tarel09": Method("tarel09.remove_haze", "Median atmospheric veil (Tarel and Hautière 2009)"),
    "tarel09-plain": Method("tarel09.remove_haze_plain", "tarel09 without its tone mapping", variant=True),
    "ancuti13": Method("ancuti13.remove_haze", "Multi-scale fusion (Ancuti and Ancuti 2013)"),
    "tan08": Method("tan08.remove_haze", "Maximum local contrast (Tan 2008), approximated"),
    "he09": Method("he09.remove_haze", "Dark channel prior (He, Sun and Tang 2009)"),
    "meng13": Method("meng13.remove_haze", "Boundary constraint and contextual regularisation (Meng et al. 2013)"),
    "berman16": Method("berman16.remove_haze", "Haze-lines (Berman, Treibitz and Avidan 2016), which may be patented"),
    "berman16-display": Method("berman16.remove_haze_for_display", "berman16 with its contrast stretch", variant=True),
    "tang14": Method("tang14.remove_haze", "Random forest (Tang, Yang and Wang 2014), trained on fogtown scenes"),
    "ren16": Method("ren16.remove_haze", "Multi-scale CNN (Ren et al. 2016), trained on fogtown scenes"),
    "zhu15": Method("zhu15.remove_haze", "Colour attenuation prior (Zhu, Mai and Shao 2015)"),
    "idgcp-like": Method("idgcp_like.remove_haze", "Gamma correction prior; fogtown's own, not Ju's IDGCP"),
    "vrohi-like": Method("vrohi_like.remove_haze", "Additive low-frequency haze; fogtown's own, not Ju's VROHI"),
    "idsl-like": Method("idsl_like.remove_haze", "Linear transmission and scene light; fogtown's own, not Ju's IDSL"),
    "idsl-like-plain": Method("idsl_like.remove_haze_plain", "idsl-like without evening out the light", variant=True),
    "bdpk-like": Method("bdpk_like.remove_haze", "MAP estimate of per-pixel scattering; fogtown's own, not Ju's BDPK"),
    "sarf-like": Method("sarf_like.remove_haze", "Exponent scattering model; fogtown's own, not Ju's SARF"),
    "esarf-like": Method("sarf_like.remove_haze_spectral", "sarf-like by wavelength; fogtown's own, not Ju's E-SARF"),
}
DEFAULT_METHOD = "adaptive"


def parse_method_name(text: str) -> str:
    name = text.strip().lower()
    if name not in METHODS:
        raise FogtownError(f"there is no dehazing method '{text}'; choose from {', '.join(METHODS)}")
    return name
