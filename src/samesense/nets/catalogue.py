"""Every net, by the name that users give."""

from samesense.errors import InputError, listing, quote
from samesense.nets.arc1 import Arc1
from samesense.nets.arc2 import Arc2
from samesense.nets.base import Net
from samesense.nets.esim import Esim
from samesense.nets.lexical import Lexical
from samesense.nets.rdn_mesim import RdnMesim

CATALOGUE: dict[str, type[Net]] = {"lexical": Lexical, "arc1": Arc1, "arc2": Arc2, "esim": Esim, "rdn-mesim": RdnMesim}
DEFAULT = "rdn-mesim"
BASELINE = "lexical"


def find_net(name: str) -> type[Net]:
    if name not in CATALOGUE:
        raise InputError(f"there is no net {quote(name)}; choose among {listing(CATALOGUE, most=100)}")
    return CATALOGUE[name]
