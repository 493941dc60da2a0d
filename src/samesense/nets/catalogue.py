"""Every net, by the name that users give."""

from samesense.errors import InputError, listing, quote
from samesense.nets.base import Net
from samesense.nets.encoder import Encoder
from samesense.nets.lexical import Lexical
from samesense.nets.papers.abcnn import Abcnn
from samesense.nets.papers.arc1 import Arc1
from samesense.nets.papers.arc2 import Arc2
from samesense.nets.papers.cdssm import Cdssm
from samesense.nets.papers.deepmatch import DeepMatch
from samesense.nets.papers.diin import Diin
from samesense.nets.papers.drcn import Drcn
from samesense.nets.papers.dssm import Dssm
from samesense.nets.papers.esim import Esim
from samesense.nets.papers.lstm_dssm import LstmDssm
from samesense.nets.papers.matchpyramid import MatchPyramid
from samesense.nets.papers.mv_lstm import MvLstm
from samesense.nets.papers.rdn_mesim import RdnMesim
from samesense.nets.papers.re2 import Re2
from samesense.nets.papers.senmlp import SenMlp
from samesense.nets.papers.senna import Senna
from samesense.nets.papers.urae import Urae
from samesense.nets.papers.wordembed import WordEmbed
from samesense.nets.swift import Swift
from samesense.nets.transformer import Transformer

CATALOGUE: dict[str, type[Net]] = {
    "swift": Swift,
    "lexical": Lexical,
    "arc1": Arc1,
    "arc2": Arc2,
    "wordembed": WordEmbed,
    "senmlp": SenMlp,
    "senna": Senna,
    "urae": Urae,
    "deepmatch": DeepMatch,
    "rdn-mesim": RdnMesim,
    "esim": Esim,
    "dssm": Dssm,
    "cdssm": Cdssm,
    "lstm-dssm": LstmDssm,
    "mv-lstm": MvLstm,
    "abcnn": Abcnn,
    "diin": Diin,
    "drcn": Drcn,
    "matchpyramid": MatchPyramid,
    "re2": Re2,
    "transformer": Transformer,
    "encoder": Encoder,
}
DEFAULT = "swift"
BASELINE = "lexical"


def find_net(net: str | type[Net]) -> tuple[str, type[Net]]:
    """The name and class of a net of the catalogue, or of one of the user's own."""
    if isinstance(net, type) and issubclass(net, Net):
        return next((name for name, known in CATALOGUE.items() if known is net), net.__name__), net
    if net not in CATALOGUE:
        raise InputError(f"there is no net {quote(net)}; choose among {listing(CATALOGUE, most=100)}")
    return net, CATALOGUE[net]
