"""The kinds of claim. Each is one module here, listed under the key that marks it in a file."""

from headproof.empirical.claims.claim import Claim
from headproof.empirical.claims.kinds.label import LabelClaim
from headproof.empirical.claims.kinds.nearest import NearestClaim
from headproof.empirical.claims.kinds.pruning import PlanClaim, RuleClaim
from headproof.empirical.claims.kinds.statistic import StatisticClaim

KINDS: dict[str, type[Claim]] = {
    "statistic": StatisticClaim,
    "nearest": NearestClaim,
    "rule": RuleClaim,
    "plan": PlanClaim,
    "label": LabelClaim,
}
